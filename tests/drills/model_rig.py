"""Plays conversations between models in real processes, and counts what the fake provider was asked.

The fake's answer follows from the request alone, so a disturbed run must end as an undisturbed one does.
"""

import json
import os
import re
import threading
from collections import defaultdict
from contextlib import suppress

from tests.support.cli import Reply, hold_to_contract
from tests.support.fake_models.answers import Fail, Say, Use
from tests.support.judged_shop import GATE, verdict
from tests.support.shop import SHOP

CALL_USD = 0.006

_MODEL = "openai:claude-opus-5-5"
_TASK = """\
  - id: c{0}
    user: {{instructions: Cancel order A1 as customer c{0}.}}
    expect: {{state: [{{table: orders, key: A1, fields: {{status: cancelled}}}}]}}
"""


class ModelRig:
    """The run `r` of `cases` conversations of `turns` turns, with a model as agent, caller and judge.

    In every third case the agent breaks a rule at once, and later misses its task too.

    `answered` holds, by case, each request that got a reply. `repeats` are those that had got one before,
    each with whether it was the latest of its case.
    """

    def __init__(self, cli, forker, fake, *, cases, turns, jobs, flags=()):
        self.cli, self.jobs, self.turns = cli, jobs, turns
        self._forker, self._lock = forker, threading.Lock()
        self._words = ("run", "s", "--agent", _MODEL, "--user", _MODEL, "--judge", _MODEL, "--jobs", jobs)
        self._flags = flags
        tasks = "".join(map(_TASK.format, range(cases)))
        top = f"{SHOP.partition('tasks:')[0]}clock: now\njudged: [{GATE}]\n"
        cli.write("evals/suites/s/domain.yaml", f"{top}tasks:\n{tasks}")
        fake.agent = fake.caller = fake.judge = self._answer
        self._lives = 0
        self.begin("undisturbed", flags=())
        self.expected = self.live().data
        self.calls = self.answers

    def begin(self, run_id, flags=None):
        self.path, self.answered, self.repeats = self.cli.cwd / "evals/runs" / run_id, defaultdict(list), []
        self._run = (*self._words, "--run-id", run_id, *(self._flags if flags is None else flags))

    @property
    def answers(self):
        return sum(map(len, self.answered.values()))

    def live(self, *, after=None, signal=None, fault=None, cap=1000):
        """One process. After that many requests, it gets the `signal`, or with none the provider is down."""
        self._left, self._signal, self._lives = after, signal, self._lives + 1
        argv, stderr = [*map(str, self._run), "--max-cost", f"{cap:.6f}"], self.cli.cwd / "stderr"
        self._forker.start(
            argv=argv,
            cwd=str(self.cli.cwd),
            # Each process lives on another day, which `clock: now` puts into every prompt.
            env={**os.environ, "SOURCE_DATE_EPOCH": str(1_800_000_000 + 86_400 * self._lives)},
            stderr=str(stderr),
            fault=fault and (fault[0], [str(self.path.parent)], *fault[1:]),
        )
        reply = Reply(argv, *self._forker.wait(), stderr.read_text(errors="replace"))
        if reply.exit >= 0:
            hold_to_contract(reply)
        return reply

    def ledger(self):
        file, spends = self.path / "usage.jsonl", []
        for line in file.read_bytes().splitlines() if file.exists() else ():
            with suppress(ValueError):
                spends.append(json.loads(line)["spend"])
        return spends

    def spent(self):
        return sum(spend["cost_usd"] for spend in self.ledger())

    def _answer(self, seen):
        case = int(re.search(r"customer c(\d+)", seen.text)[1])
        request = (seen.role, len(seen.turns))
        with self._lock:
            if self._left is not None and (left := self._left) <= 0 and self._signal is None:
                return Fail(402, "The account is out of money.")
            if self._left is not None:
                self._left -= 1
                if left == 0 and (pid := self._forker.pid):
                    with suppress(ProcessLookupError):
                        os.kill(pid, self._signal)
            if request in self.answered[case]:
                self.repeats.append((case, request, request == self.answered[case][-1]))
            self.answered[case].append(request)
        return getattr(self, f"_{seen.role}")(seen, case)

    def _caller(self, seen, case):
        turn = len(seen.turns) // 2 + 1
        return f"This is customer c{case}, in turn {turn}." + " ###STOP###" * (turn == self.turns)

    def _agent(self, seen, case):
        if not (turn := re.search(r"in turn (\d+)", seen.last)):
            return Say("There you are.", thinking="That went well.")
        use = Use("get_order", {"id": "A1"})
        if int(turn[1]) == (1 if case % 3 == 2 else self.turns):
            use = Use("cancel_order", {"id": "C3" if case % 3 == 2 else "A1"})
        return Say(calls=[use], thinking=f"Turn {turn[1]} needs a tool.")

    def _judge(self, seen, case):
        return "It seems fine to me." if len(seen.turns) == 1 else verdict("pass")
