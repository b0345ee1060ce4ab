"""The trials of the toy kind, as the engine runs them."""

import asyncio
import json

from evalctl.files.store import read_if_intact, write_json
from evalctl.runs.suite import Graded
from evalctl.scores.cases import Case
from evalctl.scores.trial import Check, Grade, TrialError


async def right(attempt):
    await asyncio.sleep(0)
    return len(attempt.case.id)


class Toy:
    """`answer(attempt)` gives a number, or "down" for an outage, or "revoked" for one that will last."""

    def __init__(self, words=("a", "bb", "ccc"), answer=right):
        self.cases = tuple(Case(id=word, inputs=word, grading="length") for word in sorted(words))
        self.answer = answer
        self.attempts = []
        self.refusal = None

    def snapshot(self, into):
        (into / "words.json").write_text(json.dumps([case.id for case in self.cases]))

    def load(self):
        pass

    def load_grader(self):
        pass

    async def check(self, first):
        if self.refusal:
            raise self.refusal

    async def attempt(self, attempt):
        self.attempts.append((attempt.case.id, attempt.trial, attempt.number))
        write_json(attempt.folder / "answer.json", {"answer": await self.answer(attempt)})
        return self.grade(attempt.case, attempt.folder)

    def grade(self, case, folder):
        if (stored := read_if_intact(folder / "answer.json", dict)) is None:
            return None
        answer, files = stored["answer"], {"answer": "answer.json"}
        if isinstance(answer, str):
            skipped = Grade(outcome="skipped", error=TrialError("E_AGENT_FAILED", answer))
            return Graded(skipped, files, halt=answer == "revoked")
        ok = answer == len(case.id)
        return Graded(
            Grade(outcome="passed" if ok else "failed", checks=(Check(scorer="length", ok=ok),)), files
        )

    def noop_passes(self, case):
        return None

    async def close(self):
        pass
