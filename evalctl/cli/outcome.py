"""What the verbs that run a suite share: their progress bar and their answer."""

import sys
from typing import TYPE_CHECKING, Any

from evalctl.cli.verb import Answer, FailedGates, Invocation
from evalctl.contract.codes import Exit

if TYPE_CHECKING:
    from evalctl.runs.execution.trial_queue import ProgressListener
    from evalctl.runs.results import Results
    from evalctl.workflows.running.run import ReportedRun

_EXITS = {"complete": Exit.OK, "gate_failed": Exit.GATE, "incomplete": Exit.TRANSIENT}


def progress_bar(invocation: Invocation) -> "ProgressListener | None":
    if sys.stderr is None or not sys.stderr.isatty():
        return None
    from evalctl.reports.terminal.progress import ProgressBar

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
    return {"exit": _EXITS[results.outcome], "failed_gates": failed_gates}


def run_answer(reported: "ReportedRun", data: Any) -> Answer:
    return Answer(
        data=data,
        notices=reported.notices,
        meta=reported.meta,
        commands=reported.commands,
        drawn_by="summary:show_run",
        drawn=(reported.results, reported.page),
        **verdict_of(reported.results),
    )
