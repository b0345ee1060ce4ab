"""The verb `import trajectories`."""

from typing import Any

from msgspec import structs

from evalctl.cli import run_flags
from evalctl.cli.code_groups import GRADING_CODES
from evalctl.cli.outcome import run_answer, run_fields
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.param import argument
from evalctl.suites.options import OutputOptions, RunOptions


def _handle(invocation: Invocation, suite: str, file: str, **options: Any) -> Answer:
    from evalctl.payloads.imports import TrajectoriesData
    from evalctl.workflows.running.from_trials.trajectories import import_trajectories

    reported, tally = import_trajectories(suite, file, RunOptions(**options))
    return run_answer(reported, TrajectoriesData(**run_fields(reported), imported_from=file, recording=tally))


VERB = Verb(
    name="import trajectories",
    summary="Grade conversations that were recorded elsewhere, into a new run. No agent is called.",
    details="Their calls are replayed in the domain's world. A recorded reward is never read.",
    params=(
        run_flags.REQUIRED_SUITE,
        argument(
            "FILE",
            required=True,
            help="JSON or JSON Lines: task_id, trial, and OpenAI-style messages or tau-bench's traj.",
        ),
        *run_flags.FILTERS,
        *run_flags.GATES,
        structs.replace(run_flags.RUN_ID, help="Name the run. Repeating the command returns it."),
        *run_flags.of(OutputOptions),
        run_flags.ACKNOWLEDGE,
    ),
    handle=_handle,
    data=("payloads.imports:TrajectoriesData",),
    codes=(*GRADING_CODES, Code.JUDGED_NOT_GRADED, Code.RECORDING_PARTIAL),
    reported_codes=(Code.AGENT_FAILED, Code.TOOL_FAILED),
    verdicts=(Exit.TRANSIENT, Exit.GATE),
    mutates=True,
)
