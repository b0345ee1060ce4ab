"""The verb `report`."""

from functools import partial
from typing import Any

from msgspec import structs

from evalctl.cli import flags, run_flags, sign_off
from evalctl.cli.code_groups import FINDING_CODES, RESULT_CODES
from evalctl.cli.outcome import verdict_of
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.errors import bad_value
from evalctl.contract.param import flag
from evalctl.suites.options import RunOptions

_OF_CASES = ("--brief", "--tasks", "--tag")
# For each flag that picks a form of the report: why that form has no use for some others, and those.
_PASSED_OVER = {
    "--out": ("a report's file is not paged", ("--list", "--limit", "--cursor", *_OF_CASES)),
    "--list": ("this pages a list of its own", _OF_CASES),
    "--format": ("this prints one whole document", _OF_CASES),
}


def _handle(
    invocation: Invocation,
    run: str | None = None,
    run_dir: str | None = None,
    format: str | None = None,
    out: str | None = None,
    listed: str | None = None,
    brief: bool = False,
    audience: str | None = None,
    no_audit: bool = False,
    **given: Any,
) -> Answer:
    from evalctl.workflows.offers import baseline_word
    from evalctl.workflows.reading.export import render, write_report
    from evalctl.workflows.reading.report import report_data, rest_of_lists, result_notices
    from evalctl.workflows.reading.results import load_results, run_behind
    from evalctl.workflows.running.gating.baseline import with_added_gates
    from evalctl.workflows.running.gating.gates import gate_flags
    from evalctl.workflows.selection import listed_cases

    _require_one_form(invocation, format)
    (reference, named_by), options = flags.named_run(run, run_dir), RunOptions(**given)
    sign_off.require_fit(invocation, audience)
    if audience == "customer":
        return sign_off.answer(invocation, reference, named_by, format, out, options, with_audit=not no_audit)
    results = with_added_gates(load_results(reference, named_by), options)
    cases = listed_cases(results.cases, options)
    baseline = baseline_word(options, results)
    answer = partial(
        Answer, pages_by={"baseline": baseline}, **(verdict_of(results) if gate_flags(options) else {})
    )
    if out is not None:
        written = write_report(format, out, reference, run_behind(reference, named_by), results)
        return answer(data=written, notices=result_notices(results), drawn_by="listings:show_written")
    if format is not None and format != "json" and not invocation.json:
        return answer(data=None, raw=render(format, run_behind(reference, named_by), results))
    if brief:
        from evalctl.workflows.reading.brief import brief_report

        again = invocation.next_page(baseline=baseline, cursor=None)
        short = brief_report(results, cases, run_behind(reference, named_by), invocation.paging, again)
        return answer(**structs.asdict(short), drawn_by="reading.brief:show_brief")
    listed, is_filtered = listed or "cases", bool(options.tasks or options.tags)
    data, page = report_data(results, listed, invocation.paging, cases)
    return answer(
        data=data,
        notices=result_notices(results),
        commands=rest_of_lists(results, [named_by, reference] if named_by else [reference], listed, baseline),
        page=page,
        drawn_by="reading.brief:show_listed" if is_filtered else "running.summary:show_results",
        drawn=page.items if is_filtered else results,
    )


def _require_one_form(invocation: Invocation, format: str | None) -> None:
    """A flag that this form of the report would pass over is refused."""
    typed = {param.label for param in invocation.verb.params if param.field in invocation.given}
    typed -= {"--format"} if format in (None, "json") else set()
    for form, (reason, others) in _PASSED_OVER.items():
        if form in typed and (clash := [other for other in others if other in typed]):
            raise bad_value(
                form, f"{reason}, so it cannot go with {clash[0]}.", f"Remove {' and '.join(clash)}."
            )


VERB = Verb(
    name="report",
    summary="Report a finished run: its outcome, its scores and every failure.",
    details=(
        "It writes nothing without --out. With a gate it exits as `run` would have under that gate and its "
        "own, and without one it exits 0. Either way the stored run stays as it is."
    ),
    params=(
        flags.RUN,
        flags.RUN_DIR,
        flag(
            "--format",
            value="FORMAT",
            choices=("html", "json", "junit", "markdown"),
            help="html, junit and markdown are printed as they are, also in a pipe, unless --json is given.",
        ),
        flag(
            "--out",
            "-o",
            value="PATH",
            help=(
                "Write the report to this file, if it ends in the format's extension, or else into this "
                "folder. The format defaults to the extension's, else html."
            ),
        ),
        flag(
            "--list",
            field="listed",
            value="LIST",
            choices=("cases", "failure_modes", "judged", "soft_rules", "tags"),
            help="The list that --limit and --cursor page (default cases).",
        ),
        flag("--brief", help="Answer in under 10 KB, and page the failures, 10 at a time by default."),
        *run_flags.LIST_FILTERS,
        *run_flags.GATES,
        *sign_off.FLAGS,
        *flags.PAGING,
    ),
    handle=_handle,
    data=(
        "payloads.running.outcome:ReportData",
        "payloads.running.outcome:WrittenReport",
        "payloads.reading.brief:BriefReport",
        "payloads.reading.sign_off:SignOff",
    ),
    data_with={"out": "WrittenReport", "brief": "BriefReport", "audience": "SignOff"},
    verdicts=(Exit.TRANSIENT, Exit.GATE),
    mutates=True,
    codes=(
        *FINDING_CODES,
        *RESULT_CODES,
        *sign_off.CODES,
        Code.SUITE_NOT_FOUND,
        Code.SCHEMA_VIOLATION,
        Code.RUN_IN_FLIGHT,
        Code.STORAGE_FAILED,
    ),
)
