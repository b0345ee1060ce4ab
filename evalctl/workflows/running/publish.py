"""The files for people that a finished run leaves, in its own directory and in `--out`."""

import os
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.commands import command_line
from evalctl.contract.errors import Notice, bad_value
from evalctl.files.store import encode_json, read_if_intact, write_bytes
from evalctl.reports.markdown import render_markdown
from evalctl.runs.composite.probe_directory import ProbeFiles
from evalctl.runs.directory import RunDir
from evalctl.runs.results import Results, Summary, write_results
from evalctl.suites.options import RunOptions
from evalctl.workflows.kinds import kind_named

# A reused run's own page stays true to its results.json, so one under other gates goes beside it.
_UNDER_OTHER_GATES = "report.other-gates.html"
_OUR_PAGE = b'<meta name="generator" content="evalctl '


class Delivery(Struct, frozen=True):
    """What came of delivering a run's reports: the HTML page, if there is one, and any warnings."""

    page: Path | None = None
    notices: tuple[Notice, ...] = ()


def require_writable(options: RunOptions) -> None:
    """Find out before the trials are paid for."""
    if options.out is not None:
        require_folder(Path(options.out))


def require_folder(out: Path) -> None:
    existing = next(folder for folder in (out, *out.absolute().parents) if os.path.lexists(folder))
    if not existing.is_dir():
        raise bad_value(
            "--out", f"{existing} is not a directory.", "Name a directory. It is created if need be."
        )
    if not os.access(existing, os.W_OK | os.X_OK):
        raise bad_value("--out", f"{existing} is not writable.", "Name a directory that you can write to.")


def report_html(run: RunDir | None, results: Results) -> str:
    """Without a run, as for a results file that was copied out of one, the page holds no trials."""
    from evalctl.reports.html.report import render_report
    from evalctl.suites.results.probe import ProbeResult
    from evalctl.suites.results.trial_view import read_artifact
    from evalctl.workflows.reading.baseline_run import baseline_trials
    from evalctl.workflows.reading.coverage import rule_coverage
    from evalctl.workflows.reading.explaining import ExplainedRun

    rules = rule_coverage(run, results)
    if run is None:
        return render_report(results, None, rules)
    run = RunDir(run.path)  # Its record may have been rewritten, with more trials or another baseline.
    probe = read_artifact(ProbeFiles(run).findings, ProbeResult)
    explained = ExplainedRun(run)
    results = explained.results_in_words(results)
    return render_report(results, explained.trial, rules, [run.path.absolute()], probe, baseline_trials(run))


def write_reports(run: RunDir, results: Results, options: RunOptions) -> None:
    """Nothing that goes wrong here may keep the run from finishing. `deliver` tries again, and warns."""
    with suppress(Exception):
        _write_markdown(run, results)
    if _wants_page(results, options):
        with suppress(Exception):
            write_bytes(run.html, report_html(run, results).encode(), durable=True)


def deliver(run: RunDir, results: Results, options: RunOptions) -> Delivery:
    """`results` are under this call's gates, which for a reused run may not be the stored ones."""
    out = None if options.out is None else Path(options.out)
    if out is not None:
        out.mkdir(parents=True, exist_ok=True)
        if not out.samefile(run.path):
            write_results(out / run.results.name, results)
            _remove_our_page(out / run.html.name)
    try:
        page = _page(run, results, out) if _wants_page(results, options) else None
        if not run.report.exists() and _is_as_stored(run, results):
            _write_markdown(run, results)
    except Exception as fault:  # noqa: BLE001 (the results are safe, and the invoker must still get them)
        again = command_line("report", run.reference, "--out", options.out or "report")
        message = (
            f"A report could not be written ({type(fault).__name__}: {fault}). "
            f"The results are safe, and `{again}` tries again."
        )
        return Delivery(None, (Notice(Code.REPORT_FAILED, message),))
    if page is None or not options.open:
        return Delivery(page)
    from evalctl.workflows.running.browser import open_page

    return Delivery(page, open_page(page))


def _wants_page(results: Results, options: RunOptions) -> bool:
    return options.open or (kind_named(results.suite.kind).writes_html and not options.no_html)


def _write_markdown(run: RunDir, results: Results) -> None:
    write_bytes(run.report, render_markdown(results).encode(errors="replace"))


def _is_as_stored(run: RunDir, results: Results) -> bool:
    """Gates and a baseline change only the summary, and encoding every case again would double the memory."""
    summary = Summary(**{name: getattr(results, name) for name in Summary.__struct_fields__})
    return encode_json(read_if_intact(run.results, Summary)) == encode_json(summary)


def _page(run: RunDir, results: Results, out: Path | None) -> Path:
    as_stored = _is_as_stored(run, results)
    if as_stored and not run.html.is_file():
        write_bytes(run.html, report_html(run, results).encode())
    if out is not None and not out.samefile(run.path):
        page = out / run.html.name
    elif as_stored:
        return run.html
    else:
        page = run.path / _UNDER_OTHER_GATES
    write_bytes(page, run.html.read_bytes() if as_stored else report_html(run, results).encode())
    return page


def _remove_our_page(page: Path) -> None:
    """An earlier run's page must not be left beside this run's results."""
    with suppress(OSError):
        with page.open("rb") as file:
            is_ours = _OUR_PAGE in file.read(200)
        if is_ours:
            page.unlink()
