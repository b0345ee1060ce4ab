"""`report --format` and `--out`: a finished run as one document, and the file that it goes to."""

import os
from pathlib import Path

import msgspec
from msgspec import structs

from evalctl.contract.errors import bad_value
from evalctl.contract.paging import Paging
from evalctl.files.store import encode_json, write_bytes
from evalctl.payloads.common_keys import common_values
from evalctl.payloads.outcome import WrittenReport
from evalctl.reports.markdown import render_markdown
from evalctl.runs.directory import RunDir
from evalctl.runs.results import Results
from evalctl.workflows.reading.report import SIDE_LISTS, case_row, report_data
from evalctl.workflows.running import publish

# What each format's file is called in a folder.
FILES = {"html": "report.html", "junit": "junit.xml", "markdown": "report.md", "json": "report.json"}
_FORMATS = {Path(file).suffix: format for format, file in FILES.items()}


def render(format: str, run: RunDir | None, results: Results) -> str:
    if format == "html":
        return publish.report_html(run, results)
    if format == "junit":
        from evalctl.reports.junit import render_junit

        return render_junit(results)
    return render_markdown(results) if format == "markdown" else _uncut_json(results)


def write_report(
    format: str | None, out: str, reference: str, run: RunDir | None, results: Results
) -> WrittenReport:
    """Without a format, the extension of `out` chooses one, and a folder gets HTML."""
    named = None if out.endswith(("/", os.sep)) else _FORMATS.get(Path(out).suffix.lower())
    format = format or named or "html"
    file = Path(out) if named == format else Path(out, FILES[format])
    _require_replaceable(file, reference)
    content = render(format, run, results).encode(errors="replace")
    file.parent.mkdir(parents=True, exist_ok=True)
    write_bytes(file, content)
    return WrittenReport(
        run_id=results.run_id,
        outcome=results.outcome,
        stopped_early=results.stopped_early,
        report_hash=results.report_hash,
        format=format,
        path=str(file),
        bytes=len(content),
        with_trials=format == "html" and run is not None,
    )


def _require_replaceable(file: Path, reference: str) -> None:
    publish.require_folder(file.parent)
    if os.path.isdir(file):
        raise bad_value(
            "--out", f"{file} is a directory.", "Name a file, or end a folder's name with a slash."
        )
    if not os.path.isfile(file) or file.name in FILES.values():
        return
    is_source = os.path.isfile(reference) and file.samefile(reference)
    in_a_run = any(RunDir(folder).snapshot.is_dir() for folder in file.resolve().parents)
    if is_source or file.name == "results.json" or (in_a_run and file.suffix == ".json"):
        raise bad_value(
            "--out", f"{file} holds a run's data, which a report cannot replace.", "Name another file."
        )


def _uncut_json(results: Results) -> str:
    """The data of `report`, with no list cut or paged."""
    uncut = {name: getattr(results, name) for name in (*SIDE_LISTS, "baseline")}
    data, _ = report_data(results, "cases", Paging())
    whole = structs.replace(data, cases=tuple(map(case_row, results.cases)), **uncut)
    return encode_json(msgspec.to_builtins(whole) | common_values(whole)).decode()
