"""The verb `run`."""

from typing import TYPE_CHECKING, Any

from evalctl.cli import run_flags
from evalctl.cli.code_groups import DASK_CODES, INTEGRATION_CODES, RUNNING_CODES
from evalctl.cli.long_runs.handler import DETACHED_DATA, LongHandler
from evalctl.cli.outcome import progress_bar, run_answer, run_fields
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.suites.options import RunOptions

if TYPE_CHECKING:
    from evalctl.workflows.running.run import OnStart


def _handle(invocation: Invocation, on_start: "OnStart", **options: Any) -> Answer:
    from evalctl.payloads.running.outcome import RunData
    from evalctl.workflows.running.run import run_suite

    reported = run_suite(RunOptions.from_values(options), progress_bar(invocation), on_start)
    return run_answer(reported, RunData(**run_fields(reported)))


VERB = Verb(
    name="run",
    summary="Run a suite against an agent, and grade every trial.",
    details=(
        "A failed gate exits 6, and a failed critical case is always one. A run with trials that could not "
        "be graded exits 4, and offers the command that attempts just those."
    ),
    params=run_flags.RUN_PARAMS,
    handle=LongHandler(_handle),
    data=("payloads.running.outcome:RunData", DETACHED_DATA),
    data_with={"detach": "DetachedData"},
    codes=(
        *RUNNING_CODES,
        *INTEGRATION_CODES,
        *DASK_CODES,
        Code.FAIL_FAST_IDLE,
        Code.EVENTS_FAILED,
        Code.JOB_TRANSIENT,
        Code.RESUME_NOTHING_PENDING,
    ),
    verdicts=(Exit.TRANSIENT, Exit.GATE),
    mutates=True,
    paid=True,
)
