"""`run`: a suite attempted to its end, with what to tell the invoker."""

import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.commands import Command
from evalctl.contract.errors import Notice, with_resume_command
from evalctl.contract.stderr import print_to_stderr
from evalctl.contract.words import count
from evalctl.reports.wording.plan_words import plan_line
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.engine import Engine, FinishedRun, RunRequest
from evalctl.runs.execution.events import EventLog
from evalctl.runs.execution.trial_queue import ProgressListener
from evalctl.runs.record import RunRecord
from evalctl.runs.reservation import DEFAULT_TTL_SECONDS, Reservation
from evalctl.runs.results import Results
from evalctl.suites.options import RunOptions
from evalctl.workflows import offers
from evalctl.workflows.dask_queue import open_executor
from evalctl.workflows.reading.report import rest_of_lists, result_notices
from evalctl.workflows.reading.results import finished_results
from evalctl.workflows.running import publish
from evalctl.workflows.running.plan import planned_cost
from evalctl.workflows.running.prepare import PreparedRun, prepare

# Hears that every check has passed and the work begins. It gets the reservation, which it may enter to hold
# the run for longer, and the command that would go on with the work.
OnStart = Callable[[Reservation, str], None]


class ReportedRun(Struct, frozen=True, kw_only=True):
    """A run that has ended, with all that its invoker is told: warnings, next commands and its page."""

    run: RunDir
    results: Results
    reused: bool
    meta: dict[str, Any] = {}
    notices: Sequence[Notice]
    commands: Sequence[Command]
    page: Path | None = None


def run_suite(
    options: RunOptions, listener: ProgressListener | None = None, on_start: OnStart | None = None
) -> ReportedRun:
    return execute_run(prepare(options, will_run=True), listener, on_start)


def execute_run(
    prepared: PreparedRun,
    listener: ProgressListener | None,
    on_start: OnStart | None = None,
    *,
    rebuild: bool = False,
) -> ReportedRun:
    options = prepared.options
    publish.require_writable(options)
    record = prepared.record if rebuild else prepared.record_for_repeat()
    events = EventLog(options.events) if options.events else None

    def resume(run: RunDir) -> str:
        return offers.resume_command(run, prepared.record, options).command

    def start(reservation: Reservation) -> None:
        if on_start is not None:
            on_start(reservation, resume(reservation.run))

    engine = Engine(
        RunRequest(
            suite=prepared.suite.runnable,
            executor=open_executor(prepared.suite, prepared.record, options),
            record=record,
            run=prepared.run,
            write_reports=partial(publish.write_reports, options=options),
            id_is_default=prepared.id_is_default,
            rebuild=rebuild,
            fail_fast=options.fail_fast,
            needs_contact=prepared.suite.needs_contact,
            reservation_ttl=options.reservation_ttl or DEFAULT_TTL_SECONDS,
            listener=listener,
            priced=prepared.suite.priced,
            judge=prepared.suite.judge,
            announce=partial(_announce, prepared),
            on_start=start,
            events=events,
        )
    )
    with with_resume_command(lambda: resume(engine.run) if engine.run else None):
        with redirect_stdout(sys.stderr):  # What an agent or a tool prints is not part of the answer.
            done = engine.execute()
        delivery = publish.deliver(done.run, done.results, options)
        if done.failure is not None:
            raise done.failure
    return ReportedRun(
        run=done.run,
        results=done.results,
        reused=done.reused,
        meta=prepared.suite.meta,
        notices=[
            *prepared.notices,
            *_notices(done, options),
            *result_notices(done.results),
            *delivery.notices,
            *(events.notices if events else ()),
        ],
        page=delivery.page,
        commands=_commands(done.run, done.results, prepared.record, options),
    )


def report_stored(run: RunDir) -> ReportedRun:
    """What can be told of a finished run from its files alone. Writes nothing."""
    results = finished_results(run, as_stored=True)
    return ReportedRun(
        run=run,
        results=results,
        reused=False,
        notices=result_notices(results),
        page=run.html if run.html.is_file() else None,
        commands=_commands(run, results, run.record, RunOptions()),
    )


def _announce(prepared: PreparedRun, trials: int) -> None:
    """Before the first model call, say what the run may cost, and if nothing could stop it early."""
    for notice in prepared.notices:
        if notice.code == Code.FAIL_FAST_IDLE and trials:
            print_to_stderr(notice.message)
    if prepared.suite.models and ((cost := planned_cost(prepared, trials)).unjudged or trials):
        print_to_stderr(plan_line(cost, trials))


def _notices(done: FinishedRun, options: RunOptions) -> list[Notice]:
    notices = []
    if done.reclaimed:
        notices.append(
            Notice(Code.RESERVATION_RECLAIMED, f'Run "{done.run.id}" was taken over from a dead process.')
        )
    if options.resume is not None and not done.attempted:
        notices.append(Notice(Code.RESUME_NOTHING_PENDING, "No trial had to be attempted."))
    if done.reused and done.results.stopped_early:
        message = (
            f'Nothing was run: the stored trials of "{done.run.id}" already fail a gate. '
            "If the agent may have changed since, use a new run id."
        )
        notices.append(Notice(Code.RUN_REUSED, message))
    elif done.reused:
        message = (
            f'Nothing was run: "{done.run.id}" finished earlier, so the gates were judged '
            f"on its {count(len(done.results.cases), 'stored case')}. "
            "If the agent may have changed since, use a new run id."
        )
        notices.append(Notice(Code.RUN_REUSED, message))
    return notices


def _commands(run: RunDir, results: Results, record: RunRecord, options: RunOptions) -> list[Command]:
    has_failures = any(case.passes < case.graded for case in results.cases)
    # These come after the steps, which scripts pick by their places.
    brief = [offers.brief_report_command(run)] if has_failures else []
    later = [*brief, *offers.review_commands(record), *rest_of_lists(results, [run.reference])]
    return [*_next_steps(run, results, record, options), *later]


def _next_steps(run: RunDir, results: Results, record: RunRecord, options: RunOptions) -> list[Command]:
    report = offers.report_command(run)
    if results.outcome == "incomplete":
        return [*offers.completing_commands(run, record, options, results), report]
    if results.stopped_early:
        return [report, *offers.completing_commands(run, record, options.updated(fail_fast=False), results)]
    judge = offers.judge_commands(run, record, results)
    if results.run.ok or results.traces:  # Traces are of no task, so there is nothing to replay.
        return [*judge, report]
    return [*judge, report, offers.replay_command(run, record, options)]
