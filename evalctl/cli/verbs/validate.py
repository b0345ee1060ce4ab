from msgspec import structs

from evalctl.cli import flags, run_flags
from evalctl.cli.code_groups import OPENING_CODES
from evalctl.cli.drawing import drawn_by
from evalctl.cli.verb import Answer, Call, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.param import Param


def _handle(
    call: Call,
    suite: str = "code-review",
    strict: bool = False,
    limit: int | None = None,
    cursor: str | None = None,
) -> Answer:
    from evalctl.workflows.proving.checks import validate_suite

    data, page, notices = validate_suite(suite, strict, limit, cursor)
    return Answer(
        data=data,
        notices=notices,
        page=page,
        exit=Exit.OK if all(gate.ok for gate in data.gates) else Exit.GATE,
        show=drawn_by("listings:show_validate", data),
    )


VERB = Verb(
    name="validate",
    summary="Check a suite's files, and list every problem with its file, line and path.",
    params=(
        structs.replace(run_flags.SUITE, help=f"{run_flags.SUITE.help} The default is code-review."),
        Param(field="strict", names=("--strict",), help="Gate: nothing may be `review: pending`."),
        *flags.PAGING,
    ),
    handle=_handle,
    data=("payloads.proving:ValidateData",),
    codes=(*OPENING_CODES, Code.RUNNER_UNRESOLVED),
    verdicts=(Exit.GATE,),
    judges_suite=True,
)
