"""The part of the verb `report` that makes a sign-off: its flags, its codes and its answer."""

from msgspec import structs

from evalctl.cli.verb import Answer, Invocation
from evalctl.contract.codes import Code
from evalctl.contract.commands import Command
from evalctl.contract.errors import bad_value
from evalctl.contract.param import flag
from evalctl.suites.options import ACKNOWLEDGE_FLAG, RunOptions

_AUDIT_FLAGS = (
    flag("--no-audit", help="Make a sign-off without auditing the run's suite, which can be slow."),
    flag(
        ACKNOWLEDGE_FLAG,
        field="acknowledge",
        help="Allow a sign-off's audit to run the code in the run's copy of the suite.",
    ),
)
FLAGS = (
    flag(
        "--audience",
        value="WHO",
        choices=("customer",),
        help="Make a sign-off: each rule in words, how far it was tested, and what is not covered.",
    ),
    *_AUDIT_FLAGS,
)
CODES = (Code.UNSANDBOXED_RUNNER, Code.AUDIT_FAILED, Code.RUN_UNREADABLE)

_SHARED_FIELDS = ("run", "run_dir", "format", "out", "audience", "limit", "cursor")


def require_fit(invocation: Invocation, audience: str | None) -> None:
    """Refuse a flag that is for the other form of the report. A sign-off is always of the whole run."""
    for param in invocation.verb.params:
        if param.field in invocation.given and param.field not in _SHARED_FIELDS:
            if param in _AUDIT_FLAGS and audience != "customer":
                raise bad_value(param.label, "this is for a sign-off.", "Add --audience customer.")
            if param not in _AUDIT_FLAGS and audience == "customer":
                raise bad_value(param.label, "a sign-off does not take this.", f"Remove {param.label}.")


def answer(
    invocation: Invocation,
    reference: str,
    named_by: str | None,
    format: str | None,
    out: str | None,
    options: RunOptions,
    *,
    with_audit: bool,
) -> Answer:
    from evalctl.workflows.reading.export import written_report
    from evalctl.workflows.reading.out_file import OutFile
    from evalctl.workflows.reading.results import run_with_trials
    from evalctl.workflows.sign_off import documents
    from evalctl.workflows.sign_off.assemble import assemble

    documents.require_format(format)
    file = None if out is None else OutFile(out, format, documents.FILES, reference)
    run = run_with_trials(reference, named_by)
    made = assemble(run, options, with_audit=with_audit)
    commands = [*_audit_commands(invocation, made.data.no_audit), *made.commands]
    if file is not None:
        written = file.write(documents.render(file.format, made.data))
        data = written_report(written, made.results, with_trials=False)
        return Answer(data=data, notices=made.notices, commands=commands, drawn_by="listings:show_file")
    if format not in (None, "json") and not invocation.json:
        return Answer(data=None, raw=documents.render(str(format), made.data))
    page = invocation.paging.page(made.data.rules, lambda rule: rule.id)
    return Answer(
        data=structs.replace(made.data, rules=page.items),
        notices=made.notices,
        commands=commands,
        page=page,
        pages_by={"no_audit": "yes", "acknowledge": None},
        drawn_by="reading.sign_off:show_sign_off",
    )


def _audit_commands(invocation: Invocation, no_audit: str | None) -> list[Command]:
    if no_audit == "needs_acknowledgment":
        rationale = "If you trust the suite's code, let the audit run it. It costs nothing, but can be slow."
        return [Command(invocation.again(acknowledge=True), rationale)]
    if no_audit == "declined" and invocation.paging.cursor is None:
        return [
            Command(invocation.again(no_audit=None), "Make the sign-off with an audit. It costs nothing.")
        ]
    return []
