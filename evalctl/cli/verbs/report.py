from evalctl.cli import flags
from evalctl.cli.drawing import drawn_by
from evalctl.cli.outcome import FINDING_CODES, RESULT_CODES
from evalctl.cli.verb import Answer, Call, Param, Verb
from evalctl.contract.codes import Code


def _handle(
    call: Call,
    run: str | None = None,
    run_dir: str | None = None,
    format: str | None = None,
    listed: str = "cases",
    limit: int | None = None,
    cursor: str | None = None,
) -> Answer:
    from evalctl.reports.markdown import render_markdown
    from evalctl.workflows.report import load_results, report_data, rest_of_lists, result_notices

    reference, flag = flags.named_run(run, run_dir)
    results = load_results(reference, flag)
    data, page = report_data(results, listed, limit, cursor)
    return Answer(
        data=data,
        notices=result_notices(results),
        commands=rest_of_lists(results, [flag, reference] if flag else [reference], but=listed),
        page=page,
        show=drawn_by("summary:show_results", results),
        raw=render_markdown(results) if format == "markdown" and not call.json else None,
    )


VERB = Verb(
    name="report",
    summary="Report a finished run: its outcome, its scores and every failure.",
    params=(
        flags.RUN,
        flags.RUN_DIR,
        Param(
            field="format",
            names=("--format",),
            value="FORMAT",
            choices=("json", "markdown"),
            help="markdown is printed as it is, also in a pipe, unless --json is given.",
        ),
        Param(
            field="listed",
            names=("--list",),
            value="LIST",
            choices=("cases", "failure_modes", "soft_rules", "tags"),
            help="The list that --limit and --cursor page (default cases).",
        ),
        *flags.PAGING,
    ),
    handle=_handle,
    data=("payloads.outcome:ReportData",),
    codes=(
        *FINDING_CODES,
        *RESULT_CODES,
        Code.SUITE_NOT_FOUND,
        Code.SCHEMA_VIOLATION,
        Code.RUN_IN_FLIGHT,
    ),
)
