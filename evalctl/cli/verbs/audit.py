"""The verb `audit`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from msgspec import structs

from evalctl.cli import flags, run_flags
from evalctl.cli.code_groups import OPENING_CODES
from evalctl.cli.verb import Answer, FailedGates, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.commands import Command
from evalctl.contract.errors import bad_value
from evalctl.contract.param import flag
from evalctl.suites.option_values import percentage
from evalctl.suites.options import RunOptions

if TYPE_CHECKING:
    from evalctl.payloads.proving import AuditData


def _handle(
    invocation: Invocation, suite: str, strict: bool = False, apply: bool = False, **options: Any
) -> Answer:
    from evalctl.workflows.proving.audit import audit_suite

    if apply and invocation.paging.cursor is not None:
        raise bad_value("--cursor", "--apply changes the list that it pages.", "Leave one of them out.")
    audited, notices = audit_suite(
        suite, RunOptions.from_values(options), invocation.paging, strict=strict, apply=apply
    )
    page = invocation.paging.page(audited.survivors, lambda survivor: survivor.id)
    data = structs.replace(
        audited, survivors=page.items, blind_spots=audited.blind_spots[: page.pagination.limit]
    )
    failed = {gate.name: gate.detail for gate in data.gates if not gate.ok}
    return Answer(
        data=data,
        notices=notices,
        commands=list(_offers(invocation, data)),
        page=page,
        exit=Exit.GATE if failed else Exit.OK,
        failed_gates=FailedGates("audit failure", failed) if failed else None,
        drawn_by="audit:show_audit",
    )


def _offers(invocation: Invocation, data: "AuditData") -> Iterator[Command]:
    own = dict.fromkeys(("tasks", "tags", "fail_under", "strict", "apply", "limit", "cursor"))
    if data.unaudited:
        lint = invocation.again(verb="lint", **own)
        yield Command(lint, "List every case, and whether it has a reference or solution that passes.")
    if data.applied:
        yield Command(
            invocation.again(verb="review", acknowledge=None, jobs=None, sandbox=None, **own),
            "Read what was added.",
        )


VERB = Verb(
    name="audit",
    summary="Prove that the suite fails wrong agents, and show how to catch those that it passes.",
    details=(
        "The wrong agents are derived from each case's reference or solution. No model is called, "
        "and only --apply writes anything."
    ),
    params=(
        run_flags.REQUIRED_SUITE,
        *run_flags.FILTERS,
        flag(
            "--fail-under",
            value="PCT",
            parse=percentage,
            help="Gate: at least this percentage of the mutants must be caught.",
        ),
        flag(
            "--strict", help="Gate: no blind spot, no survivor, and no case that lacks a passing reference."
        ),
        flag("--apply", help="Write the suggestions into a domain's files, each as `review: pending`."),
        run_flags.TEST_JOBS,
        run_flags.SANDBOX,
        run_flags.ACKNOWLEDGE,
        *flags.PAGING,
    ),
    handle=_handle,
    data=("payloads.proving:AuditData",),
    codes=(
        *OPENING_CODES,
        Code.UNACKNOWLEDGED,
        Code.UNSANDBOXED_RUNNER,
        Code.SANDBOX_UNAVAILABLE,
        Code.CASES_UNAUDITED,
        Code.RUN_CONFLICT,
    ),
    mutates_with="--apply",
    verdicts=(Exit.GATE,),
)
