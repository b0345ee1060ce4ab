"""The verb `serve`."""

from typing import Any

from msgspec import structs

from evalctl.cli import run_flags
from evalctl.cli.code_groups import OPENING_CODES
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code
from evalctl.contract.param import flag
from evalctl.suites.option_values import whole_number
from evalctl.suites.options import RunOptions
from evalctl.workflows.kinds import RUN_OPTIONS

DEFAULT_MAX_SESSIONS = 256


def _handle(
    invocation: Invocation,
    suite: str,
    task: str | None = None,
    port: str = "0",
    public_url: str | None = None,
    max_sessions: int = DEFAULT_MAX_SESSIONS,
    **options: Any,
) -> Answer:
    from evalctl.workflows.running.serve import ServedRun

    served = ServedRun(
        suite,
        RunOptions(**options),
        task=task,
        address=port,
        public_url=public_url,
        max_sessions=max_sessions,
    )
    return Answer(
        data=served.data,
        notices=served.notices,
        commands=served.commands,
        drawn_by="running.serving:show_serving",
        goes_on=served.until_stopped,
    )


VERB = Verb(
    name="serve",
    summary="Serve a domain's world to conversations that something else drives, and grade each into a run.",
    details="It answers once it is ready, and goes on until SIGINT or SIGTERM, on which it exits 0.",
    params=(
        run_flags.REQUIRED_SUITE,
        flag(
            "--task",
            value="ID",
            once=True,
            help="Let the URLs lead to a trial of this task, and then to the next.",
        ),
        flag(
            "--port", value="[HOST:]PORT", help="Listen at this address (default: a free port on loopback)."
        ),
        RUN_OPTIONS["public_url"],
        structs.replace(
            RUN_OPTIONS["trials"], help="The run is incomplete until each task has this many trials."
        ),
        *run_flags.FILTERS,
        flag(
            "--max-sessions",
            value="N",
            parse=whole_number,
            help=f"How many sessions may be open at once (default {DEFAULT_MAX_SESSIONS}).",
        ),
        structs.replace(run_flags.RUN_ID, help="Name the run. Repeating the command adds sessions to it."),
        run_flags.ACKNOWLEDGE,
    ),
    handle=_handle,
    data=("payloads.running.serving:ServeData",),
    codes=(
        *OPENING_CODES,
        Code.UNACKNOWLEDGED,
        Code.UNSANDBOXED_RUNNER,
        Code.JUDGED_NOT_GRADED,
        Code.SERVE_FAILED,
        Code.MCP_NOT_SERVED,
        Code.RUN_BUSY,
        Code.RUN_CONFLICT,
        Code.RUN_CORRUPT,
    ),
    reported_codes=(Code.UNDECIDED, Code.AGENT_FAILED, Code.TOOL_FAILED, Code.NO_VERDICT),
    mutates=True,
)
