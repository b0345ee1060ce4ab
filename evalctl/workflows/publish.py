"""The files for people that a finished run leaves, in its own directory and in `--out`."""

import os
from functools import partial
from pathlib import Path

from evalctl.contract.errors import bad_value
from evalctl.files.store import write_bytes, write_json
from evalctl.reports.markdown import render_markdown
from evalctl.runs.directory import RunDir
from evalctl.runs.results import Results
from evalctl.workflows.options import RunOptions


def require_writable(options: RunOptions) -> None:
    """Find out before the trials are paid for."""
    if options.out is None:
        return
    out = Path(options.out)
    existing = next(folder for folder in (out, *out.absolute().parents) if os.path.lexists(folder))
    if not existing.is_dir():
        raise bad_value(
            "--out", f"{existing} is not a directory.", "Name a directory. It is created if need be."
        )
    if not os.access(existing, os.W_OK | os.X_OK):
        raise bad_value("--out", f"{existing} is not writable.", "Name a directory that you can write to.")


def write_reports(run: RunDir, results: Results, options: RunOptions) -> None:
    write_bytes(run.report, render_markdown(results).encode(errors="replace"))


def hand_over(run: RunDir, results: Results, options: RunOptions) -> None:
    """`results` are under this call's gates, which for a reused run may not be the stored ones."""
    if options.out is not None:
        Path(options.out).mkdir(parents=True, exist_ok=True)
        write_json(Path(options.out) / run.results.name, results)


def report_html(run: RunDir | None, results: Results) -> str:
    """Without a run, as for a results file that was copied out of one, the page holds no trials."""
    from evalctl.reports.html.report import render_report
    from evalctl.workflows.coverage import rule_coverage
    from evalctl.workflows.trial_view import read_trial

    rules = rule_coverage(run, results)
    if run is None:
        return render_report(results, None, rules)
    return render_report(results, partial(read_trial, run), rules, [run.path.absolute()])
