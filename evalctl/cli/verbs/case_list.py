"""The verb `case list`."""

from evalctl.cli import flags, run_flags
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code


def _handle(
    invocation: Invocation, suite: str, tasks: tuple[str, ...] = (), tags: tuple[str, ...] = ()
) -> Answer:
    from evalctl.workflows.reading.suites import list_cases

    data, page = list_cases(suite, tasks, tags, invocation.paging)
    return Answer(data=data, page=page, drawn_by="suites:show_cases")


VERB = Verb(
    name="case list",
    summary="List a suite's cases with their tags. No code runs.",
    params=(run_flags.REQUIRED_SUITE, *run_flags.FILTERS, *flags.PAGING),
    handle=_handle,
    data=("payloads.listing:CaseList",),
    codes=(Code.SUITE_NOT_FOUND, Code.SCHEMA_VIOLATION),
)
