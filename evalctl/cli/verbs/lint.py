"""The verb `lint`."""

from typing import Any

from msgspec import structs

from evalctl.cli import flags, run_flags
from evalctl.cli.code_groups import OPENING_CODES
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.suites.options import RunOptions


def _handle(invocation: Invocation, suite: str, **options: Any) -> Answer:
    from evalctl.workflows.proving.checks import lint_suite

    result, notices = lint_suite(suite, RunOptions.from_values(options), invocation.paging)
    page = invocation.paging.page(result.cases, lambda case: case.id)
    return Answer(
        data=structs.replace(result, cases=page.items),
        notices=notices,
        page=page,
        exit=Exit.GATE if result.summary.errors else Exit.OK,
        drawn_by="listings:show_lint",
        drawn=(result, page.items),
    )


VERB = Verb(
    name="lint",
    summary="Prove that each case can be passed, and find those that doing nothing passes.",
    details="Errors exit 6. No model is called.",
    params=(
        run_flags.REQUIRED_SUITE,
        *run_flags.FILTERS,
        run_flags.TEST_JOBS,
        run_flags.SANDBOX,
        run_flags.ACKNOWLEDGE,
        *flags.PAGING,
    ),
    handle=_handle,
    data=("payloads.proving:LintData",),
    codes=(*OPENING_CODES, Code.UNACKNOWLEDGED, Code.UNSANDBOXED_RUNNER, Code.SANDBOX_UNAVAILABLE),
    verdicts=(Exit.GATE,),
    judges_suite=True,
)
