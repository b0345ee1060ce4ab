"""What the verbs that run a suite share: their codes, their progress bar and their answer."""

import sys
from typing import TYPE_CHECKING, Any

from evalctl.cli.drawing import drawn_by
from evalctl.cli.verb import Answer, Call, Complaint
from evalctl.contract.codes import Code, Exit

if TYPE_CHECKING:
    from evalctl.runs.results import Results
    from evalctl.runs.trials import Watcher
    from evalctl.workflows.running.run import Ran

OPENING_CODES = (Code.SUITE_NOT_FOUND, Code.SCHEMA_VIOLATION, Code.SUITE_SUSPECT, Code.REVIEW_PENDING)
FINDING_CODES = (Code.RUN_NOT_FOUND, Code.RUN_CORRUPT)
# What any verb that answers with a run's results may warn of.
RESULT_CODES = (
    Code.RUN_INCOMPLETE,
    Code.PARTIAL_RUN,
    Code.BASELINE_UNHASHED,
    Code.REFERENCE_REJECTED,
    Code.OUTPUT_TRUNCATED,
    Code.PATH_UNREADABLE,
    Code.RUNNER_EXIT_UNCHECKED,
    Code.INFERCTL_CAPTURE_FAILED,
    Code.INFERCTL_PREFLIGHT_BLOCKED,
)
INTEGRATION_CODES = (
    Code.SPOOLCTL_UNAVAILABLE,
    Code.SPOOLCTL_INCOMPATIBLE,
    Code.INFERCTL_ABSENT,
    Code.INFERCTL_UNUSABLE,
)
DASK_CODES = (Code.DASK_UNAVAILABLE, Code.DASK_INCOMPATIBLE, Code.DASK_LOST)
PAGE_CODES = (Code.REPORT_FAILED, Code.BROWSER_UNAVAILABLE)
RUNNING_CODES = (
    *PAGE_CODES,
    *OPENING_CODES,
    *FINDING_CODES,
    Code.UNACKNOWLEDGED,
    Code.AGENT_UNAVAILABLE,
    Code.CALLER_UNAVAILABLE,
    Code.RUN_BUSY,
    Code.RUN_CONFLICT,
    Code.AGENT_FAILED,
    Code.AGENT_TIMEOUT,
    Code.TOOL_FAILED,
    Code.UNSANDBOXED_RUNNER,
    Code.JUDGED_NOT_GRADED,
    Code.RUN_IN_FLIGHT,
    Code.RUN_REUSED,
    Code.RESERVATION_RECLAIMED,
    Code.CALLER_FAILED,
    Code.PROVIDER_FAILED,
    Code.SCORER_FAILED,
    Code.RUNNER_TIMEOUT,
    Code.RUNNER_FAILED,
    Code.SCORER_CASE_FAILED,
    *RESULT_CODES,
)

_EXITS = {"complete": Exit.OK, "gate_failed": Exit.GATE, "incomplete": Exit.TRANSIENT}


def progress_bar(call: Call) -> "Watcher | None":
    if sys.stderr is None or not sys.stderr.isatty():
        return None
    from evalctl.reports.progress import ProgressBar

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
