"""`serve`: a suite's world, for conversations that something else drives, graded into a run as they end."""

import os
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from itertools import count

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.commands import Command
from evalctl.contract.errors import Interrupted, bad_value, with_resume_command
from evalctl.contract.stderr import print_to_stderr
from evalctl.contract.suggest import unknown
from evalctl.payloads.running.serving import ServeData
from evalctl.runs.directory import RUNS_ROOT, RunDir
from evalctl.runs.execution.engine import is_taken
from evalctl.runs.execution.growing import GrowingRun
from evalctl.runs.lifecycle import create_run, delete_run, id_conflict
from evalctl.runs.progress import holds_work
from evalctl.runs.record import JUDGE, Participant, RunRecord, new_nonce
from evalctl.runs.reservation import DEFAULT_TTL_SECONDS, Reservation
from evalctl.runs.results import Results
from evalctl.suites.definition import Definition, require_acknowledgment, suite_notices
from evalctl.suites.options import RunOptions
from evalctl.suites.served import ServeRequest, SessionService
from evalctl.workflows import offers
from evalctl.workflows.opening import locate, open_suite
from evalctl.workflows.running import publish
from evalctl.workflows.running.record import new_record
from evalctl.workflows.selection import select_cases

# A signal can land on any thread, and Python only handles it when the main one wakes.
_WAKE_SECONDS = 0.1


class ServedRun:
    """A suite that is being served. Once it is made it takes sessions, and `data` says where."""

    def __init__(
        self,
        suite: str,
        options: RunOptions,
        *,
        task: str | None,
        address: str,
        public_url: str | None,
        max_sessions: int,
    ) -> None:
        definition, self._options = open_suite(locate(suite)), options
        cases = select_cases(definition, options.tasks, options.tags)
        ids = [case.id for case in cases]
        if task is not None and task not in ids:
            message = f'--task: no selected case has the id "{task}".'
            raise unknown(Code.CASE_INVALID, message, task, ids, flag="--task")
        if not definition.can_be_served:
            cause = f'"{suite}" is a {definition.kind} suite, and has no world to serve.'
            raise bad_value("SUITE", cause, "Name a domain.")
        self.notices = [*suite_notices(definition), *require_acknowledgment(definition, options)]
        self._service = definition.serve(
            ServeRequest(
                address=address, public_url=public_url, cases=cases, task=task, max_sessions=max_sessions
            )
        )
        self.notices += self._service.notices
        with ExitStack() as undo:
            undo.callback(self._service.stop)
            record = _record(definition, suite, options)
            self._reservation, stored = _reserve(record, self._service, id_is_default=options.run_id is None)
            undo.enter_context(self._reservation)
            self._run = self._reservation.run
            owed = dict.fromkeys([task] if task else ids, options.trials) if options.trials else {}
            self._growing = _growing(self._run, definition, self._service, owed, stored)
            urls = self._service.start(self._growing)
            self._growing.publish()
            undo.pop_all()
        self.data = ServeData(
            **structs.asdict(urls),
            run_id=self._run.id,
            run_dir=str(self._run.path),
            suite=definition.name,
            pid=os.getpid(),
        )

    @property
    def commands(self) -> list[Command]:
        return [Command(offers.report_command(self._run).command, "Once a session has ended, read the run.")]

    def until_stopped(self, announce: Callable[[], None]) -> None:
        """A signal is how `serve` is meant to end, so it is no error."""
        try:
            with suppress(Interrupted):
                announce()
                while True:
                    time.sleep(_WAKE_SECONDS)
        finally:
            again = offers.serve_command(self._run, self._run.record, self._options)
            with with_resume_command(lambda: again.command):
                print_to_stderr(self._stop())

    def _stop(self) -> str:
        try:
            self._service.stop()
            if results := self._growing.close():
                publish.write_reports(self._growing.run, results, RunOptions())
        finally:
            self._reservation.release()
        if results is None and delete_run(self._run, only_if=lambda run: not holds_work(run)):
            return "No session took place, so no run was kept."
        return f'Run "{self._run.id}" is stored.{_tally(results) if results else ""}'


def _record(definition: Definition, suite: str, options: RunOptions) -> RunRecord:
    """With every case of the suite, since any may yet get a session."""
    return structs.replace(
        new_record(definition, suite, definition.cases, options),
        participants=dict.fromkeys(("agent", "caller"), Participant(spec="served")),
        served=True,
        nonce=new_nonce(),
    )


def _reserve(record: RunRecord, service: SessionService, *, id_is_default: bool) -> tuple[Reservation, bool]:
    """The run, and whether it was there already."""
    for number in count(1):
        run = RunDir(RUNS_ROOT / (record.run_id if number == 1 else f"{record.run_id}-{number}"))
        if not is_taken(run):
            named = structs.replace(record, run_id=run.id)
            if made := create_run(
                RUNS_ROOT, named, lambda new: service.snapshot(new.snapshot), DEFAULT_TTL_SECONDS
            ):
                return made, False
        if not id_is_default:
            break
    if not (run.is_run and run.record.served and run.record.regraded_from is None):
        message = f'Run "{run.id}" was not made by `serve`, so it takes no sessions.'
        raise id_conflict(run, message, "Use another --run-id.")
    if (run.record.suite.name, run.record.suite.hash) != (record.suite.name, record.suite.hash):
        message = f'Run "{run.id}" was served from another suite, or from this one before an edit.'
        raise id_conflict(run, message, "Use another --run-id, or put back what changed.")
    return Reservation(RunDir(run.path), run.id, DEFAULT_TTL_SECONDS), True


def _growing(
    run: RunDir, definition: Definition, service: SessionService, owed: Mapping[str, int], was_stored: bool
) -> GrowingRun:
    """A run that goes on still owes the trials that it lacked."""
    base = run.record
    if was_stored and run.finished:
        owed = {**owed, **{case.id: max(base.trials, owed.get(case.id, 0)) for case in base.cases}}

    def describe(ids: Collection[str], trials: int) -> RunRecord:
        cases = tuple(sorted((case for case in definition.cases if case.id in ids), key=lambda case: case.id))
        record = structs.replace(base, cases=cases, suite_identity=definition.identity(cases), trials=trials)
        judge = base.participants.get(JUDGE)
        return record.judged_by(judge and structs.replace(judge, criteria=definition.criteria_hash(ids)))

    whole = RunDir(run.path.absolute(), describe({case.id for case in definition.cases}, 1))
    # The HTML page reads every transcript, so it waits for the end.
    return GrowingRun(
        whole, service, owed, describe, partial(publish.write_reports, options=RunOptions(no_html=True))
    )


def _tally(results: Results) -> str:
    passed, graded = sum(case.passes for case in results.cases), sum(case.graded for case in results.cases)
    skipped = results.scores.skipped_trials
    tally = f" Trials: {passed:,} passed, {graded - passed:,} failed, {skipped:,} not graded."
    if skipped == sum(group.trials for group in results.trial_errors):
        return tally
    return (
        f"{tally} Every task needs as many sessions as the one that has most, and at least -k. "
        f"To complete the run, serve again with --run-id {results.run_id}."
    )
