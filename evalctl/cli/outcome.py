"""What the verbs that run a suite share: their progress bar and their answer."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs

from evalctl.cli.verb import Answer, FailedGates, Invocation
from evalctl.contract.codes import Exit
from evalctl.contract.errors import Notice

if TYPE_CHECKING:
    from evalctl.payloads.running.outcome import RunData
    from evalctl.runs.directory import RunDir
    from evalctl.runs.execution.trial_queue import ProgressListener
    from evalctl.runs.results import Results
    from evalctl.workflows.probing.answer import ReportedProbe
    from evalctl.workflows.running.run import ReportedRun

EXITS = {"complete": Exit.OK, "gate_failed": Exit.GATE, "incomplete": Exit.TRANSIENT}


def progress_bar(invocation: Invocation) -> "ProgressListener | None":
    if sys.stderr is None or not sys.stderr.isatty():
        return None
    from evalctl.reports.terminal.running.progress import ProgressBar

    return ProgressBar(sys.stderr, invocation.color)


def run_fields(reported: "ReportedRun") -> dict[str, Any]:
    """The fields of `RunData`."""
    from evalctl.workflows.reading.report import summary_fields

    triggered = any(gate.name == "fail_on_fail" for gate in reported.results.failed_gates)
    fields = {
        **summary_fields(reported.results),
        "run_dir": str(reported.run.path),
        "report_html": reported.page and str(reported.page),
        "fail_on_fail_triggered": triggered,
    }
    return fields | ({"existing": True} if reported.reused else {})


def verdict_of(results: "Results") -> dict[str, Any]:
    """The fields of an Answer that say how a run came out."""
    failed = {gate.name: gate.detail for gate in results.failed_gates}
    failed_gates = FailedGates("eval failure", failed) if results.outcome == "gate_failed" else None
    return {"exit": EXITS[results.outcome], "failed_gates": failed_gates}


def run_answer(reported: "ReportedRun", data: Any) -> Answer:
    return Answer(
        data=data,
        notices=reported.notices,
        meta=reported.meta,
        commands=reported.commands,
        drawn_by="running.summary:show_run",
        drawn=(reported.results, reported.page),
        **verdict_of(reported.results),
    )


def run_drawing(run: "RunDir", data: "RunData") -> tuple["Results", Path | None]:
    """What `run_answer` gave to be drawn beside this data, whose gates may not be the run's own."""
    from evalctl.runs.results import compare_with
    from evalctl.workflows.reading.results import finished_results

    results = finished_results(run, as_stored=True)
    since = results.baseline
    if since is not None and data.baseline is not None:
        since = compare_with(results, since, compare_changed=data.baseline.compare_changed)
    judged = {name: getattr(data, name) for name in ("gates", "outcome", "incomplete_reason", "scores")}
    page = None if data.report_html is None else Path(data.report_html)
    return structs.replace(results, baseline=since, **judged), page


def probe_answer(invocation: Invocation, reported: "ReportedProbe", notices: Sequence[Notice] = ()) -> Answer:
    from evalctl.runs.directory import RunDir

    data = reported.data
    page = invocation.paging.page(data.findings, lambda finding: finding.id)
    checks = ", ".join(dict.fromkeys(finding.check for finding in data.findings))
    not_again = dict.fromkeys(("run_id", "add", "open"))
    return Answer(
        data=structs.replace(data, findings=page.items),
        notices=[*notices, *reported.notices],
        commands=reported.commands,
        page=page,
        pages_by={"resume": RunDir(Path(data.run_dir)).reference, **not_again},
        exit={"found": Exit.GATE, "incomplete": Exit.TRANSIENT}.get(data.outcome, Exit.OK),
        failed_gates=FailedGates("probe failure", {"findings": checks}) if data.findings else None,
        drawn_by="running.probe:show_probe",
    )
