"""What the verbs that run a suite share: their progress bar and their answer."""

import sys
from typing import TYPE_CHECKING, Any

from evalctl.cli.drawing import drawn_by
from evalctl.cli.verb import Answer, Call, Complaint
from evalctl.contract.codes import Exit

if TYPE_CHECKING:
    from evalctl.runs.execution.trial_queue import ProgressListener
    from evalctl.runs.results import Results
    from evalctl.workflows.running.run import Ran

_EXITS = {"complete": Exit.OK, "gate_failed": Exit.GATE, "incomplete": Exit.TRANSIENT}


def progress_bar(call: Call) -> "ProgressListener | None":
    if sys.stderr is None or not sys.stderr.isatty():
        return None
    from evalctl.reports.terminal.progress import ProgressBar

    return ProgressBar(sys.stderr, call.color)


def run_fields(ran: "Ran") -> dict[str, Any]:
    """The fields of `RunData`."""
    from evalctl.workflows.reading.report import summary_fields

    triggered = any(gate.name == "fail_on_fail" and not gate.ok for gate in ran.results.gates)
    fields = {
        **summary_fields(ran.results),
        "run_dir": str(ran.run.path),
        "report_html": ran.page and str(ran.page),
        "fail_on_fail_triggered": triggered,
    }
    return fields | ({"existing": True} if ran.reused else {})


def verdict_of(results: "Results") -> dict[str, Any]:
    """The fields of an Answer that say how a run came out."""
    failed = {gate.name: gate.detail for gate in results.gates if not gate.ok}
    complaint = Complaint("eval failure", failed) if results.outcome == "gate_failed" else None
    return {"exit": _EXITS[results.outcome], "complaint": complaint}


def run_answer(ran: "Ran", data: Any) -> Answer:
    return Answer(
        data=data,
        notices=ran.notices,
        meta=ran.meta,
        commands=ran.commands,
        show=drawn_by("summary:show_run", (ran.results, ran.page)),
        **verdict_of(ran.results),
    )
