"""What a run warns of, from how a trial's served world was called."""

import re
from collections.abc import Iterator

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice
from evalctl.conversation.serving.addresses import LATE_CALLS
from evalctl.conversation.trials.transcript import Transcript
from evalctl.domain.events import ToolCall

# A call to a route that the domain lacks is recorded under a name that no tool can have.
_ROUTE = re.compile(r"[A-Z]+ /")


def serving_warnings(transcript: Transcript) -> Iterator[Notice]:
    calls = (event for event in transcript.events if isinstance(event, ToolCall) and not event.ok)
    if route := next((call.tool for call in calls if _ROUTE.match(call.tool)), None):
        message = (
            f"The agent called {route}, which the domain lacks, so no rule saw it. Give a tool that route."
        )
        yield Notice(Code.UNKNOWN_ROUTE, message)
    if any(note.kind == LATE_CALLS for note in transcript.incidents):
        message = "The agent made calls after a conversation had ended. They were refused, and not graded."
        yield Notice(Code.LATE_CALLS, message)
