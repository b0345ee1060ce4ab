from msgspec import structs

from evalctl.cli import flags, run_flags
from evalctl.cli.drawing import drawn_by
from evalctl.cli.verb import Answer, Call, Verb
from evalctl.contract.codes import Code
from evalctl.contract.commands import Command
from evalctl.contract.errors import bad_value
from evalctl.contract.param import Param


def _handle(
    call: Call, suite: str, accept: str | None = None, limit: int | None = None, cursor: str | None = None
) -> Answer:
    from evalctl.workflows.authoring.review import accept_item, list_pending

    if accept is None:
        data, page = list_pending(suite, limit, cursor)
        commands = [] if data.pending_count else [_lint(call)]
        return Answer(data=data, page=page, commands=commands, show=drawn_by("drafting:show_review", data))
    if limit or cursor:
        raise bad_value(
            "--limit" if limit else "--cursor", "--accept lists nothing.", "Leave one of them out."
        )
    done = accept_item(suite, accept)
    offer = Command(call.again(accept=None), "List what is left.") if done.pending_count else _lint(call)
    return Answer(data=done, commands=[offer], show=drawn_by("drafting:show_accepted", done))


def _lint(call: Call) -> Command:
    line = call.again(verb="lint", accept=None, limit=None, cursor=None)
    return Command(line, "Prove that every task can be solved.")


VERB = Verb(
    name="review",
    summary="List a domain's pending tools, invariants and tasks with their notes, or accept one.",
    details="Nothing accepts several at once: an accepted item is a claim that somebody has checked it.",
    params=(
        structs.replace(run_flags.SUITE, required=True),
        Param(
            field="accept",
            names=("--accept",),
            value="ID",
            once=True,
            help="Accept one item, and remove its notes. tool:ID, invariant:ID or task:ID tells two apart.",
        ),
        *flags.PAGING,
    ),
    handle=_handle,
    data=("payloads.drafting:ReviewData", "payloads.drafting:AcceptData"),
    codes=(Code.SUITE_NOT_FOUND, Code.SCHEMA_VIOLATION, Code.RUN_CONFLICT),
    mutates=True,
)
