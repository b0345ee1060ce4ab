"""`judge`: the verdicts that a finished run lacks, asked for and graded."""

import sys
from contextlib import redirect_stdout
from functools import partial

from msgspec import Struct, structs

from evalctl.contract.commands import Command, command_line
from evalctl.contract.errors import with_resume_command
from evalctl.contract.stderr import print_to_stderr
from evalctl.payloads.running.judging import VerdictRow
from evalctl.reports.wording.plan_words import judge_plan_line
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.assembly import build_run
from evalctl.runs.execution.engine import require_same_identity
from evalctl.runs.execution.judging import JudgedRun, judge_finished_run
from evalctl.runs.execution.trial_queue import ProgressListener
from evalctl.runs.judge import judgeable_trials, unjudged_trials
from evalctl.runs.reservation import DEFAULT_TTL_SECONDS, Reservation
from evalctl.runs.results import apply_gates
from evalctl.scores.trial import Judgment
from evalctl.scores.usage import Usage, dollars
from evalctl.suites.options import RunOptions, default_jobs
from evalctl.workflows import offers
from evalctl.workflows.judging.prepare import PreparedJudging, planned_judging, with_copies
from evalctl.workflows.reading.report import rest_of_lists, result_notices
from evalctl.workflows.reading.results import finished_results
from evalctl.workflows.running import publish
from evalctl.workflows.running.gating.baseline import with_added_gates
from evalctl.workflows.running.run import ReportedRun

_SAMPLE_OFFERED = 100


class ReportedJudging(Struct, frozen=True):
    """A run that has been judged, and what this command spent on that."""

    reported: ReportedRun
    spent: Usage


def judge_run(
    prepared: PreparedJudging, listener: ProgressListener | None, again: str, *, only_reads: bool
) -> ReportedJudging:
    """`again` is this command, which takes up where it stopped."""
    run, options = prepared.run, prepared.options
    publish.require_writable(options)
    if prepared.regrade is not None:
        with redirect_stdout(sys.stderr):
            build_run(
                run, prepared.record, prepared.regrade.trials, partial(publish.write_reports, options=options)
            )

    def resume() -> str:
        return again if run.finished else offers.resume_command(run, prepared.record, options).command

    with with_resume_command(resume):
        with Reservation(run, prepared.record.run_id, DEFAULT_TTL_SECONDS):
            done = _judge_reserved(prepared, listener, only_reads)
        done = structs.replace(done, results=with_added_gates(done.results, prepared.gates))
        delivery = publish.deliver(run, done.results, options)
    reported = ReportedRun(
        run=run,
        results=done.results,
        reused=done.reused,
        notices=[*prepared.notices, *result_notices(done.results), *delivery.notices],
        commands=[*_next_steps(prepared, done, again), *rest_of_lists(done.results, [run.reference])],
        page=delivery.page,
    )
    return ReportedJudging(reported, done.spent)


def _judge_reserved(
    prepared: PreparedJudging, listener: ProgressListener | None, only_reads: bool
) -> JudgedRun:
    run = RunDir(prepared.run.path)  # Another process may have written it since it was last read.
    wanted, judge, options = prepared.record, prepared.judge, prepared.options
    require_same_identity(run, wanted)
    before = finished_results(run, as_stored=True)
    trials = [] if only_reads else with_copies(prepared, unjudged_trials(run, judge.runnable))
    if not trials:
        return JudgedRun(results=apply_gates(before, wanted.gates, None), reused=True)
    if (plan := planned_judging(prepared, trials)).verdicts:
        print_to_stderr(judge_plan_line(plan))
    return judge_finished_run(
        run,
        structs.replace(run.record.judged_by(judge.participant), gates=wanted.gates),
        before,
        judge.runnable,
        trials,
        jobs=options.jobs or default_jobs(),
        max_cost=options.max_cost,
        listener=listener,
        write_reports=partial(publish.write_reports, options=options),
    )


def _next_steps(prepared: PreparedJudging, done: JudgedRun, again: str) -> list[Command]:
    run, results, commands = prepared.run, done.results, []
    if results.verdicts_wanted:
        more = f" This allows another {dollars(prepared.options.max_cost)}." if done.capped else ""
        commands.append(Command(again, f"Ask for just the verdicts that are missing.{more}"))
    if results.trials_wanted:
        commands.append(offers.resume_command(run, prepared.record, RunOptions(), results.usage.cost_usd))
    sample = command_line("calibrate", run.reference, "--sample", _SAMPLE_OFFERED, "--json")
    return [
        *commands,
        offers.report_command(run),
        Command(sample, "Before you rely on the judge, label a sample of what it judged."),
    ]


def flagged_verdicts(run: RunDir) -> list[VerdictRow]:
    """Each failure, and then each error. Of both, those of gating criteria come first."""
    rows = (
        verdict_row(trial.case.id, trial.trial, judgment)
        for trial, grade in judgeable_trials(run)
        for judgment in grade.judgments
        if judgment.verdict in ("fail", "error")
    )
    return sorted(rows, key=lambda row: (row.verdict == "error", not row.gate, row.case, row.trial))


def verdict_row(case: str, trial: int, judgment: Judgment) -> VerdictRow:
    return VerdictRow(
        id=f"{case}#{trial}/{judgment.id}",
        case=case,
        trial=trial,
        criterion=judgment.id,
        gate=judgment.gate,
        verdict=judgment.verdict,
        reason=judgment.reason,
        quote=judgment.quote,
    )
