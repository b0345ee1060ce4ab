"""A suite that is neither a domain nor a workspace: each case is a word, and the answer is its length."""

import asyncio
import json

from evalctl.files.store import read_if_intact, write_json
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.engine import Engine, RunRequest
from evalctl.runs.record import FORMAT_VERSION, Conventions, Execution, RunRecord, SuiteIdentity, SuiteRef
from evalctl.runs.suite import Graded
from evalctl.scores.cases import Case
from evalctl.scores.gates import GateRules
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


def execute(path, toy, k=1, jobs=2, gates=None, max_cost=None, conventions=None, **request):
    record = RunRecord(
        format_version=FORMAT_VERSION,
        tool_version="0",
        run_id=path.name,
        created_ts="2026-01-01T00:00:00Z",
        suite=SuiteRef(name="toy", kind="toy", source="toy", hash="h", runs_code=False),
        suite_identity=SuiteIdentity("toy", "h", tuple((case.id, case.inputs) for case in toy.cases)),
        provisional=False,
        trials=k,
        participants={},
        gates=gates or GateRules(),
        execution=Execution(jobs=jobs, timeout_seconds=1, max_cost=max_cost),
        replayed_from=None,
        conventions=conventions or Conventions(),
        cases=toy.cases,
    )
    request = RunRequest(
        suite=toy,
        executor=toy,
        record=record,
        run=RunDir(path),
        write_reports=lambda run, results: run.report.write_text("report"),
        **request,
    )
    return Engine(request).execute()
