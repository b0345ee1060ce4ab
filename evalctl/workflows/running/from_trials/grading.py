"""How `regrade` and `import trajectories` end: trials that exist already become a run."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import partial

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice
from evalctl.runs.directory import RUNS_ROOT, RunDir
from evalctl.runs.execution.assembly import TrialSource, build_run
from evalctl.runs.record import RunRecord
from evalctl.suites.options import RunOptions
from evalctl.workflows import offers
from evalctl.workflows.reading.report import rest_of_lists, result_notices
from evalctl.workflows.running import publish
from evalctl.workflows.running.gating.baseline import record_for_repeat
from evalctl.workflows.running.run import ReportedRun


def grade_into_run(
    source: TrialSource, record: RunRecord, options: RunOptions, notices: Sequence[Notice], *, holds: str
) -> ReportedRun:
    """`holds` says what is in the run, for the warning that it was there already."""
    publish.require_writable(options)
    run = RunDir(RUNS_ROOT / record.run_id)
    record = record_for_repeat(run, record)
    with redirect_stdout(sys.stderr):
        done = build_run(run, record, source, partial(publish.write_reports, options=options))
    delivery = publish.deliver(run, done.results, options)
    reused = [Notice(Code.RUN_REUSED, f'"{run.id}" already holds {holds}.')] if done.reused else []
    return ReportedRun(
        run=run,
        results=done.results,
        reused=done.reused,
        notices=[*notices, *reused, *result_notices(done.results), *delivery.notices],
        commands=[
            *offers.judge_commands(run, run.record, done.results),
            offers.report_command(run),
            *offers.review_commands(run.record),
            *rest_of_lists(done.results, [run.reference]),
        ],
        page=delivery.page,
    )
