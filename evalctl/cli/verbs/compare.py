"""The verb `compare`."""

from typing import Any

from msgspec import structs

from evalctl.cli import flags, run_flags
from evalctl.cli.code_groups import FINDING_CODES, RESULT_CODES
from evalctl.cli.outcome import verdict_of
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.errors import bad_value
from evalctl.contract.param import argument
from evalctl.suites.options import RunOptions


def _handle(invocation: Invocation, old: str, new: str | None = None, **given: Any) -> Answer:
    from evalctl.payloads.running.outcome import CompareData
    from evalctl.runs.directory import means_latest
    from evalctl.workflows.reading.report import result_notices
    from evalctl.workflows.running.gating.baseline import compare_stored
    from evalctl.workflows.selection import listed_cases

    options = RunOptions(**given)
    if options.baseline is not None and new is not None:
        raise bad_value(
            "--baseline", "OLD is the baseline already.", "Name one run with this flag, or two without."
        )
    # The one or two runs, the older first, by the parameter that names each.
    named = {
        field: run for field, run in {"baseline": options.baseline, "old": old, "new": new}.items() if run
    }
    results, comparison = compare_stored(list(named.values()), options)
    picked = {case.id for case in listed_cases(results.cases, options)}
    changes = [case for case in comparison.cases if case.id in picked or not (options.tasks or options.tags)]
    page = invocation.paging.page(changes, lambda case: case.id)
    fields = {name: getattr(results, name) for name in CompareData.__struct_fields__}
    fields |= {"suite": results.suite.name, "baseline": structs.replace(comparison, cases=page.items)}
    ids = dict(zip(reversed(named), (results.run_id, comparison.run_id), strict=False))
    return Answer(
        data=CompareData(**fields),
        notices=result_notices(results),
        page=page,
        pages_by={field: id for field, id in ids.items() if means_latest(named[field])},
        drawn_by="running.summary:show_compare",
        drawn=(results, page.items),
        **verdict_of(results),
    )


VERB = Verb(
    name="compare",
    summary="List the cases that broke, were fixed or changed between two runs of a suite.",
    details="A run named alone is compared with --baseline, or its stored one. The gates are this call's.",
    params=(
        argument(
            "OLD", required=True, help="The baseline: a run's id, directory or results.json, or latest."
        ),
        argument("NEW", help="The later run."),
        *run_flags.LIST_FILTERS,
        *run_flags.GATES,
        *flags.PAGING,
    ),
    handle=_handle,
    data=("payloads.running.outcome:CompareData",),
    codes=(*FINDING_CODES, *RESULT_CODES, Code.RUN_IN_FLIGHT, Code.SUITE_NOT_FOUND, Code.SCHEMA_VIOLATION),
    verdicts=(Exit.TRANSIENT, Exit.GATE),
)
