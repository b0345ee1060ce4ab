"""The verb `review`."""

from evalctl.cli import flags, run_flags
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code
from evalctl.contract.commands import Command
from evalctl.contract.errors import bad_value
from evalctl.contract.param import flag


def _handle(invocation: Invocation, suite: str, accept: tuple[str, ...] = ()) -> Answer:
    from evalctl.domain.load import is_domain
    from evalctl.workflows.authoring import case_review, review
    from evalctl.workflows.opening import locate

    reviewing = review if is_domain(locate(suite)) else case_review
    if not accept:
        data, page = reviewing.list_pending(suite, invocation.paging)
        commands = [] if data.pending_count else [_lint(invocation)]
        return Answer(data=data, page=page, commands=commands, drawn_by="authoring:show_review")
    if invocation.paging.is_given:
        given = "--limit" if invocation.paging.limit else "--cursor"
        raise bad_value(given, "--accept lists nothing.", "Leave one of them out.")
    done = reviewing.accept_items(suite, accept)
    offer = (
        Command(invocation.again(accept=None), "List what is left.")
        if done.pending_count
        else _lint(invocation)
    )
    return Answer(data=done, commands=[offer], drawn_by="authoring:show_accepted")


def _lint(invocation: Invocation) -> Command:
    line = invocation.again(verb="lint", accept=None, limit=None, cursor=None)
    return Command(line, "Prove that every task can be solved.")


VERB = Verb(
    name="review",
    summary="List the parts of a suite that are pending review, with their notes, or accept some.",
    details="Nothing accepts all: an accepted item is a claim that somebody has checked it, so name each.",
    params=(
        run_flags.REQUIRED_SUITE,
        flag(
            "--accept",
            value="ID",
            repeats=True,
            spreads=True,
            help="Accept an item, and remove its notes. Name several with spaces or commas between them. "
            "A kind, as in task:ID, tells two apart.",
        ),
        *flags.PAGING,
    ),
    handle=_handle,
    data=("payloads.drafting:ReviewData", "payloads.drafting:AcceptData"),
    data_with={"accept": "AcceptData"},
    codes=(Code.SUITE_NOT_FOUND, Code.SCHEMA_VIOLATION, Code.RUN_CONFLICT),
    mutates=True,
)
