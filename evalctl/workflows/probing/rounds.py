"""Plays a probe's rounds on the engine, as runs inside the probe's own, under its one cap."""

from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.runs.composite.probe_directory import ProbeFiles
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.engine import Engine, RunRequest, is_taken
from evalctl.runs.execution.events import EventLog
from evalctl.runs.execution.trial_queue import ProgressListener
from evalctl.runs.ledger import read_spending
from evalctl.runs.progress import all_trials
from evalctl.runs.record import RunRecord
from evalctl.scores.trial import Outcome
from evalctl.scores.usage import Spend, add_costs
from evalctl.suites.definition import Definition
from evalctl.workflows.dask_queue import open_executor
from evalctl.workflows.running.prepare import PreparedRun, prepare_cases


class EngineRounds:
    """The `Rounds` of one probe. Each takes its participants and its limits from the `first`.

    `is_capped` says that the cap left trials of the latest round without a grade. `start` is called as the
    trials of each round begin.
    """

    def __init__(
        self,
        probe: RunDir,
        first: PreparedRun,
        advance: Callable[[Outcome], None],
        start: Callable[[], object],
        events: EventLog | None,
    ) -> None:
        self._start, self._events = start, events
        self._probe, self._first, self._progress = probe, first, _RoundProgress(advance)
        self._number = 0
        self.is_capped = False

    def play(self, suite: Definition, trials: int, is_owed: Callable[[Path], bool]) -> RunDir:
        self._number += 1
        run = ProbeFiles(self._probe).round(self._number)
        if is_taken(run):
            self._require_same_round(run, suite, trials)
            folders = (run.trial_folder(case.id, trial) for case, trial in all_trials(suite.cases, trials))
            if run.finished and not any(map(is_owed, folders)):
                if self._events is not None:
                    self._events.catch_up(run)
                return run
        return self._attempt(run, suite, trials)

    def _attempt(self, run: RunDir, suite: Definition, trials: int) -> RunDir:
        first = self._first
        options = first.options.updated(run_id=run.id, trials=trials)
        prepared = prepare_cases(suite, first.record.suite.source, suite.cases, options, will_run=True)
        self._require_same_participants(prepared.record)
        execution = structs.replace(prepared.record.execution, max_cost=self._cap_of(run))
        record = structs.replace(prepared.record, execution=execution)
        done = Engine(
            RunRequest(
                suite=prepared.suite.runnable,
                executor=open_executor(prepared.suite, record, options),
                record=record,
                run=run,
                write_reports=lambda run, results: None,
                # The first round has shown that the agent works on the mock.
                needs_contact=prepared.suite.needs_contact and self._number == 1,
                listener=self._progress,
                on_start=lambda reservation: self._start(),
                events=self._events,
                priced=prepared.suite.priced,
            )
        ).execute()
        if done.failure is not None:
            raise done.failure
        self.is_capped = done.results.incomplete_reason == "max_cost"
        return RunDir(run.path)

    def _cap_of(self, run: RunDir) -> float | None:
        """What the other rounds have left of the probe's cap. A cost that is unknown leaves nothing."""
        if (cap := self._first.record.execution.max_cost) is None:
            return None
        others = (each for each in ProbeFiles(self._probe).stored_rounds() if each.id != run.id)
        spent = add_costs(spend.cost_usd for each in others for spend in self._spending(each))
        return 0 if spent is None else max(round(cap - spent, 12), 0)

    def _spending(self, run: RunDir) -> Iterator[Spend]:
        priced = self._first.suite.priced
        return map(priced, read_spending(run.ledger)) if priced else read_spending(run.ledger)

    def _require_same_round(self, run: RunDir, suite: Definition, trials: int) -> None:
        if (run.record.suite.hash, run.record.trials) != (suite.hash, trials):
            raise EvalctlError(
                Code.RUN_CONFLICT,
                f'The search of "{self._probe.id}" now goes another way than its {run.id} did. '
                f"It was begun by evalctl {self._probe.record.tool_version}.",
                "Resume it with that version, or start a new probe. Its rounds can be read as runs.",
            )

    def _require_same_participants(self, record: RunRecord) -> None:
        for role, who in self._first.record.participants.items():
            if record.participants[role].identity != who.identity:
                message = f"The {role}'s code changed while the probe was running."
                raise EvalctlError(
                    Code.RUN_CONFLICT, message, "Put it back and resume, or start a new probe."
                )


class _RoundProgress(ProgressListener):
    """Has every round move the probe's one bar."""

    def __init__(self, advance: Callable[[Outcome], None]) -> None:
        self._advance = advance

    def begin(self, record: RunRecord, pending: int) -> None:
        pass

    def advance(self, outcome: Outcome) -> None:
        self._advance(outcome)

    def end(self) -> None:
        pass
