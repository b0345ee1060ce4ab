"""The verb `report`."""

from evalctl.cli import flags
from evalctl.cli.code_groups import FINDING_CODES, RESULT_CODES
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code
from evalctl.contract.errors import bad_value
from evalctl.contract.param import flag


def _handle(
    invocation: Invocation,
    run: str | None = None,
    run_dir: str | None = None,
    format: str | None = None,
    out: str | None = None,
    listed: str | None = None,
) -> Answer:
    from evalctl.workflows.reading.export import render, write_report
    from evalctl.workflows.reading.report import report_data, rest_of_lists, result_notices
    from evalctl.workflows.reading.results import load_results, run_behind

    reference, named_by = flags.named_run(run, run_dir)
    results = load_results(reference, named_by)
    if out is not None:
        if listed is not None or invocation.paging.is_given:
            raise bad_value("--out", "a report's file is not paged.", "Remove --list, --limit and --cursor.")
        written = write_report(format, out, reference, run_behind(reference, named_by), results)
        return Answer(data=written, notices=result_notices(results), drawn_by="listings:show_written")
    if format is not None and format != "json" and not invocation.json:
        return Answer(data=None, raw=render(format, run_behind(reference, named_by), results))
    listed = listed or "cases"
    data, page = report_data(results, listed, invocation.paging)
    return Answer(
        data=data,
        notices=result_notices(results),
        commands=rest_of_lists(results, [named_by, reference] if named_by else [reference], but=listed),
        page=page,
        drawn_by="summary:show_results",
        drawn=results,
    )


VERB = Verb(
    name="report",
    summary="Report a finished run: its outcome, its scores and every failure.",
    details="It writes nothing without --out.",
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
        *flags.PAGING,
    ),
    handle=_handle,
    data=("payloads.outcome:ReportData", "payloads.outcome:WrittenReport"),
    mutates=True,
    codes=(
        *FINDING_CODES,
        *RESULT_CODES,
        Code.SUITE_NOT_FOUND,
        Code.SCHEMA_VIOLATION,
        Code.RUN_IN_FLIGHT,
        Code.STORAGE_FAILED,
    ),
)
