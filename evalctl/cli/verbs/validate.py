"""The verb `validate`."""

from msgspec import structs

from evalctl.cli import flags, run_flags
from evalctl.cli.code_groups import OPENING_CODES
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.param import flag


def _handle(invocation: Invocation, suite: str = "code-review", strict: bool = False) -> Answer:
    from evalctl.workflows.offers import review_command
    from evalctl.workflows.proving.checks import validate_suite

    data, page, notices = validate_suite(suite, strict, invocation.paging)
    return Answer(
        data=data,
        notices=notices,
        commands=[review_command(suite)] if data.pending_count else [],
        page=page,
        exit=Exit.OK if all(gate.ok for gate in data.gates) else Exit.GATE,
        drawn_by="listings:show_validate",
    )


VERB = Verb(
    name="validate",
    summary="Check a suite's files, and list every problem with its file, line and path.",
    params=(
        structs.replace(run_flags.SUITE, help=f"{run_flags.SUITE.help} The default is code-review."),
        flag("--strict", help="Gate: nothing may be `review: pending`."),
        *flags.PAGING,
    ),
    handle=_handle,
    data=("payloads.proving:ValidateData",),
    codes=(*OPENING_CODES, Code.RUNNER_UNRESOLVED),
    verdicts=(Exit.GATE,),
    judges_suite=True,
)
