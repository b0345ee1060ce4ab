"""The verb `status`."""

from evalctl.cli import flags
from evalctl.cli.code_groups import FINDING_CODES
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.commands import Command


def _handle(invocation: Invocation, run: str | None = None, run_dir: str | None = None) -> Answer:
    from evalctl.runs.directory import find_run
    from evalctl.workflows.reading.jobs import run_status

    status, page = run_status(find_run(*flags.named_run(run, run_dir)), invocation.paging)
    action = status.recommended_action
    return Answer(
        data=status,
        commands=[Command(action.command, action.rationale)],
        page=page,
        drawn_by="listings:show_status",
    )


VERB = Verb(
    name="status",
    summary="Show where a run stands, finished or not, and what to do next.",
    params=(flags.RUN, flags.RUN_DIR, *flags.PAGING),
    handle=_handle,
    data=("payloads.state:StatusData",),
    codes=FINDING_CODES,
)
