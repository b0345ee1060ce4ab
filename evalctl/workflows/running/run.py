"""`run`: a suite attempted to its end, with what to tell the invoker."""

import sys
from collections.abc import Sequence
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
from evalctl.runs.execution.trial_queue import ProgressListener
from evalctl.runs.reservation import DEFAULT_TTL_SECONDS
from evalctl.runs.results import Results
from evalctl.suites.options import RunOptions
from evalctl.workflows import offers
from evalctl.workflows.dask_queue import open_executor
from evalctl.workflows.reading.report import rest_of_lists, result_notices
from evalctl.workflows.running import publish
from evalctl.workflows.running.plan import planned_cost
from evalctl.workflows.running.prepare import PreparedRun, prepare


class ReportedRun(Struct, frozen=True, kw_only=True):
    """A run that has ended, with all that its invoker is told: warnings, next commands and its page."""

    run: RunDir
    results: Results
    reused: bool
    meta: dict[str, Any] = {}
    notices: Sequence[Notice]
    commands: Sequence[Command]
    page: Path | None = None


def run_suite(options: RunOptions, listener: ProgressListener | None = None) -> ReportedRun:
    return execute_run(prepare(options, will_run=True), listener)


def execute_run(
    prepared: PreparedRun, listener: ProgressListener | None, *, rebuild: bool = False
) -> ReportedRun:
    options = prepared.options
    publish.require_writable(options)
    engine = Engine(
        RunRequest(
            suite=prepared.suite.runnable,
            executor=open_executor(prepared.suite, prepared.record, options),
            record=prepared.record,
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
        )
    )

    def resume() -> str | None:
        return offers.resume_command(engine.run, prepared.record, options).command if engine.run else None

    with with_resume_command(resume):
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
        ],
        page=delivery.page,
        commands=[*_next_steps(done, prepared), *rest_of_lists(done.results, [done.run.reference])],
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


def _next_steps(done: FinishedRun, prepared: PreparedRun) -> list[Command]:
    report = offers.report_command(done.run)
    if done.results.outcome == "incomplete":
        return [
            *offers.completing_commands(done.run, prepared.record, prepared.options, done.results),
            report,
        ]
    if done.results.stopped_early:
        options = prepared.options.updated(fail_fast=False)
        return [report, *offers.completing_commands(done.run, prepared.record, options, done.results)]
    judge = offers.judge_commands(done.run, prepared.record, done.results)
    if done.results.run.ok:
        return [*judge, report]
    return [*judge, report, offers.replay_command(done.run, prepared.record, prepared.options)]
