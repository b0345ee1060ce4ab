"""`report --format` and `--out`: a finished run as one document, and the file that it goes to."""

from msgspec import structs

from evalctl.contract.paging import Paging
from evalctl.files.store import encode_json
from evalctl.payloads.common_keys import with_common_values
from evalctl.payloads.running.outcome import WrittenFile, WrittenReport
from evalctl.reports.markdown import render_markdown
from evalctl.runs.directory import RunDir
from evalctl.runs.progress import all_trials
from evalctl.runs.results import Results
from evalctl.workflows.kinds import kind_named
from evalctl.workflows.reading.out_file import OutFile
from evalctl.workflows.reading.report import SIDE_LISTS, case_row, report_data
from evalctl.workflows.running import publish

# What each format's file is called in a folder.
FILES = {"html": "report.html", "junit": "junit.xml", "markdown": "report.md", "json": "report.json"}


def render(format: str, run: RunDir | None, results: Results) -> str:
    if format == "html":
        return publish.report_html(run, results)
    if format == "junit":
        from evalctl.reports.junit import render_junit

        return render_junit(results, _milliseconds_by_case(run) if run else {})
    return render_markdown(results) if format == "markdown" else _uncut_json(results)


def _milliseconds_by_case(run: RunDir) -> dict[str, int]:
    """The agent's time over all the trials of each case that has a timed one."""
    kind, totals = kind_named(run.record.suite.kind), dict[str, int]()
    for case, trial in all_trials(run.record.cases, run.record.trials):
        if (milliseconds := kind.agent_milliseconds(run.trial_folder(case.id, trial))) is not None:
            totals[case.id] = totals.get(case.id, 0) + milliseconds
    return totals


def write_report(
    format: str | None, out: str, reference: str, run: RunDir | None, results: Results
) -> WrittenReport:
    file = OutFile(out, format, FILES, reference)
    written = file.write(render(file.format, run, results))
    return written_report(written, results, with_trials=file.format == "html" and run is not None)


def written_report(file: WrittenFile, results: Results, *, with_trials: bool) -> WrittenReport:
    return WrittenReport(
        **structs.asdict(file),
        run_id=results.run_id,
        outcome=results.outcome,
        stopped_early=results.stopped_early,
        report_hash=results.report_hash,
        with_trials=with_trials,
    )


def _uncut_json(results: Results) -> str:
    """The data of `report`, with no list cut or paged."""
    uncut = {name: getattr(results, name) for name in (*SIDE_LISTS, "baseline")}
    data, _ = report_data(results, "cases", Paging())
    whole = structs.replace(data, cases=tuple(map(case_row, results.cases)), **uncut)
    return encode_json(with_common_values(whole)).decode()
