"""The verb `audit`."""

from typing import Any

from msgspec import structs

from evalctl.cli import flags, run_flags
from evalctl.cli.code_groups import OPENING_CODES
from evalctl.cli.verb import Answer, FailedGates, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.commands import Command
from evalctl.contract.param import flag
from evalctl.suites.option_values import percentage
from evalctl.suites.options import RunOptions


def _handle(invocation: Invocation, suite: str, **options: Any) -> Answer:
    from evalctl.workflows.proving.audit import audit_suite

    audited, notices = audit_suite(suite, RunOptions(**options))
    page = invocation.paging.page(audited.survivors, lambda survivor: survivor.id)
    data = structs.replace(audited, survivors=page.items)
    failed = next((gate for gate in data.gates if not gate.ok), None)
    lint = invocation.again(verb="lint", tasks=None, tags=None, fail_under=None, limit=None, cursor=None)
    offer = Command(lint, "List every case, and whether it has a reference or solution that passes.")
    return Answer(
        data=data,
        notices=notices,
        commands=[offer] if data.unaudited else [],
        page=page,
        exit=Exit.GATE if failed else Exit.OK,
        failed_gates=FailedGates("audit failure", {failed.name: failed.detail}) if failed else None,
        drawn_by="audit:show_audit",
    )


VERB = Verb(
    name="audit",
    summary="Prove that the suite fails wrong agents, and show how to catch those that it passes.",
    details="The wrong agents are derived from each case's reference or solution. No model is called.",
    params=(
        structs.replace(run_flags.SUITE, required=True),
        *run_flags.FILTERS,
        flag(
            "--fail-under",
            value="PCT",
            parse=percentage,
            help="Gate: at least this percentage of the mutants must be caught.",
        ),
        run_flags.ACKNOWLEDGE,
        *flags.PAGING,
    ),
    handle=_handle,
    data=("payloads.proving:AuditData",),
    codes=(*OPENING_CODES, Code.UNACKNOWLEDGED, Code.UNSANDBOXED_RUNNER, Code.CASES_UNAUDITED),
    verdicts=(Exit.GATE,),
)
