from typing import Any

from msgspec import structs

from evalctl.cli import run_flags
from evalctl.cli.code_groups import FINDING_CODES, OPENING_CODES, PAGE_CODES, RESULT_CODES
from evalctl.cli.outcome import run_answer, run_fields
from evalctl.cli.verb import Answer, Call, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.param import Param
from evalctl.suites.options import BaselineOptions, GateOptions, OutputOptions, RunOptions


def _handle(call: Call, suite: str, file: str, **options: Any) -> Answer:
    from evalctl.payloads.imports import TrajectoriesData
    from evalctl.workflows.running.trajectories import import_trajectories

    ran, tally = import_trajectories(suite, file, RunOptions(**options))
    return run_answer(ran, TrajectoriesData(**run_fields(ran), imported_from=file, recording=tally))


VERB = Verb(
    name="import trajectories",
    summary="Grade conversations that were recorded elsewhere, into a new run. No agent is called.",
    details="Their calls are replayed in the domain's world. A recorded reward is never read.",
    params=(
        structs.replace(run_flags.SUITE, required=True),
        Param(
            field="file",
            value="FILE",
            required=True,
            help="JSON or JSON Lines: task_id, trial, and OpenAI-style messages or tau-bench's traj.",
        ),
        *run_flags.FILTERS,
        *run_flags.of(GateOptions, BaselineOptions),
        structs.replace(run_flags.RUN_ID, help="Name the run. Repeating the command returns it."),
        *run_flags.of(OutputOptions),
        run_flags.ACKNOWLEDGE,
    ),
    handle=_handle,
    data=("payloads.imports:TrajectoriesData",),
    codes=(
        *OPENING_CODES,
        *FINDING_CODES,
        *RESULT_CODES,
        *PAGE_CODES,
        Code.UNACKNOWLEDGED,
        Code.UNSANDBOXED_RUNNER,
        Code.JUDGED_NOT_GRADED,
        Code.RUN_IN_FLIGHT,
        Code.RUN_BUSY,
        Code.RUN_CONFLICT,
        Code.RUN_REUSED,
        Code.RECORDING_DIFFERS,
        Code.RECORDING_PARTIAL,
    ),
    reported_codes=(Code.AGENT_FAILED, Code.TOOL_FAILED),
    verdicts=(Exit.TRANSIENT, Exit.GATE),
    mutates=True,
)
