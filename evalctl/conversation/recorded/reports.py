"""What a voice platform's report must hold to be graded by itself, with no live session to show its calls."""

from typing import Any

from evalctl.conversation.recorded.steps import Malformed, Reading, RecordedCall
from evalctl.files.document import Keys

_NO_TRANSCRIPT = "This has no messages, and no transcript in a known form."
_STRAY_RESULT = "A result in this report answers no call, so a call is missing. Export the whole call."
# A report of a call in which nobody spoke still has one of these.
_REPORT_KEYS = (
    "artifact",
    "transcript",
    "transcript_object",
    "transcript_with_tool_calls",
    "disconnection_reason",
)
_NO_CALLS = "This report has the words alone, so the agent's calls are not known. Export the whole call."


def require_whole_report(report: dict[str, Any], reading: Reading, keys: Keys) -> None:
    """Raises Malformed unless a report has the whole call.

    A voice platform's outline is little more than an id, which a record in any other format may have.
    """
    log = reading.log
    if reading.has_stray_result:
        raise Malformed(keys, _STRAY_RESULT)
    if log.steps and not log.lists_calls and not any(isinstance(step, RecordedCall) for step in log.steps):
        raise Malformed(keys, _NO_CALLS)
    has_words = report.get("transcript") or report.get("artifact", {}).get("transcript")
    if not log.steps and log.failure is None and (has_words or report.keys().isdisjoint(_REPORT_KEYS)):
        raise Malformed(keys, _NO_TRANSCRIPT)
