"""The verb `replay`."""

from typing import TYPE_CHECKING, Any

from msgspec import structs

from evalctl.cli import flags, run_flags
from evalctl.cli.code_groups import DASK_CODES, RUNNING_CODES
from evalctl.cli.long_runs.handler import DETACHED_DATA, LongHandler
from evalctl.cli.outcome import progress_bar, run_answer, run_fields
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.param import flag
from evalctl.suites.options import OutputOptions, RunOptions, StoppingOptions

if TYPE_CHECKING:
    from evalctl.workflows.running.run import OnStart


def _handle(
    invocation: Invocation,
    on_start: "OnStart",
    failed: bool,
    run: str | None = None,
    run_dir: str | None = None,
    force: bool = False,
    **options: Any,
) -> Answer:
    from evalctl.payloads.running.outcome import NothingToReplay, ReplayData
    from evalctl.workflows.reading.results import run_with_trials
    from evalctl.workflows.running.replay import replay_failed

    source = run_with_trials(*flags.named_run(run, run_dir))
    replayed = replay_failed(
        source, RunOptions.from_values(options), force, progress_bar(invocation), on_start
    )
    if (reported := replayed.reported) is None:
        nothing = NothingToReplay(replayed_from=replayed.source_id, cases_replayed=0)
        return Answer(data=nothing, notices=replayed.notices, drawn_by="running.summary:show_nothing_run")
    data = ReplayData(
        **run_fields(reported), replayed_from=replayed.source_id, cases_replayed=len(reported.results.cases)
    )
    return structs.replace(run_answer(reported, data), notices=[*replayed.notices, *reported.notices])


VERB = Verb(
    name="replay",
    summary="Run again the cases that a run did not pass, against the suite as it is now.",
    details=(
        "The replay is a new run that keeps the source's agent, caller and k. Gates other than `critical` "
        "must be given again. Its default id comes from what it runs, so repeating the command returns the "
        "same run."
    ),
    params=(
        flags.RUN,
        flag("--failed", required=True, help="Add this to replay the cases that did not pass."),
        flags.RUN_DIR,
        flags.MOVED_SUITE,
        *run_flags.ATTEMPTS,
        *run_flags.FILTERS,
        *run_flags.GATES,
        *run_flags.of(StoppingOptions),
        run_flags.RUN_ID,
        flag("--force", help="Delete a replay that has this id, and run it afresh."),
        *run_flags.of(OutputOptions),
        *run_flags.LONG_RUNS,
        run_flags.ACKNOWLEDGE,
    ),
    handle=LongHandler(_handle),
    data=("payloads.running.outcome:ReplayData", "payloads.running.outcome:NothingToReplay", DETACHED_DATA),
    data_with={"detach": "DetachedData"},
    codes=(
        *RUNNING_CODES,
        *DASK_CODES,
        Code.EVENTS_FAILED,
        Code.FAIL_FAST_IDLE,
        Code.NOTHING_TO_REPLAY,
        Code.REPLAY_CASE_ABSENT,
    ),
    verdicts=(Exit.TRANSIENT, Exit.GATE),
    mutates=True,
    paid=True,
)
