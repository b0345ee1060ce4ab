"""The verb `compare`."""

from typing import Any

from msgspec import structs

from evalctl.cli import flags, run_flags
from evalctl.cli.code_groups import FINDING_CODES, RESULT_CODES
from evalctl.cli.outcome import verdict_of
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.param import argument
from evalctl.suites.options import BaselineOptions, GateOptions, RunOptions


def _handle(invocation: Invocation, old: str, new: str | None = None, **gates: Any) -> Answer:
    from evalctl.payloads.outcome import CompareData
    from evalctl.runs.directory import means_latest
    from evalctl.workflows.reading.report import result_notices
    from evalctl.workflows.running.baseline import compare_stored

    results, comparison = compare_stored([old] if new is None else [old, new], RunOptions(**gates))
    page = invocation.paging.page(comparison.cases, lambda case: case.id)
    fields = {name: getattr(results, name) for name in CompareData.__struct_fields__}
    fields |= {"suite": results.suite.name, "baseline": structs.replace(comparison, cases=page.items)}
    ids = {"old": comparison.run_id, "new": results.run_id} if new else {"old": results.run_id}
    return Answer(
        data=CompareData(**fields),
        notices=result_notices(results),
        page=page,
        pages_by={field: id for field, id in ids.items() if means_latest(invocation.given[field][0])},
        drawn_by="summary:show_compare",
        drawn=(results, page.items),
        **verdict_of(results),
    )


VERB = Verb(
    name="compare",
    summary="List the cases that broke, were fixed or changed between two runs of a suite.",
    details="A run named alone is compared with its stored baseline. The gates are this call's.",
    params=(
        argument(
            "OLD", required=True, help="The baseline: a run's id, directory or results.json, or latest."
        ),
        argument("NEW", help="The later run."),
        *run_flags.of(GateOptions, BaselineOptions, without=("baseline",)),
        *flags.PAGING,
    ),
    handle=_handle,
    data=("payloads.outcome:CompareData",),
    codes=(*FINDING_CODES, *RESULT_CODES, Code.RUN_IN_FLIGHT, Code.SUITE_NOT_FOUND, Code.SCHEMA_VIOLATION),
    verdicts=(Exit.TRANSIENT, Exit.GATE),
)
