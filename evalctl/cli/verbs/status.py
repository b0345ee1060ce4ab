"""The verb `status`."""

from collections.abc import Sequence

from msgspec import structs

from evalctl.cli import flags
from evalctl.cli.code_groups import FINDING_CODES
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.commands import Command
from evalctl.suites.option import declared
from evalctl.suites.options import SelectionOptions

_FILTERS = tuple(
    structs.replace(option, help=option.help.replace("Only", "Count only"))
    for field, option in declared(SelectionOptions).items()
    if field != "trials"
)


def _handle(
    invocation: Invocation, watched: str | None = None, run_dir: str | None = None, **filters: Sequence[str]
) -> Answer:
    from evalctl.runs.directory import LATEST
    from evalctl.workflows.watching.finding import find_watched
    from evalctl.workflows.watching.status import run_status

    run = find_watched(*flags.named_run(watched, run_dir))
    status, page = run_status(run, invocation.paging, **filters)
    action = status.recommended_action
    return Answer(
        data=status,
        commands=[Command(action.command, action.rationale)],
        page=page,
        pages_by={"watched": run.reference} if watched == LATEST else {},
        drawn_by="running.watching:show_status",
    )


VERB = Verb(
    name="status",
    summary="Show where a run stands, finished or not, and what to do next.",
    details="While it runs, that is its passes, failures and cost so far, and an estimate of the time left.",
    params=(flags.WATCHED, flags.RUN_DIR, *_FILTERS, *flags.PAGING),
    handle=_handle,
    data=("payloads.running.state:StatusData",),
    codes=FINDING_CODES,
)
