"""The one reader of recorded conversations. A new format is a file in `formats/`, and a line of FORMATS."""

from typing import Any

from evalctl.conversation.recorded.formats import elevenlabs, openai, retell, vapi
from evalctl.conversation.recorded.steps import ConversationLog, Malformed

# The first that fits is used.
FORMATS = (vapi.FORMAT, retell.FORMAT, elevenlabs.FORMAT, openai.FORMAT)


def read_conversation(value: Any, *keys: str) -> ConversationLog:
    """`keys` are the way to the value, for the place of a fault. Raises Malformed."""
    found = next((each for each in FORMATS if each.fits(value)), None)
    if found is None:
        raise Malformed(keys, f"This must be one of: {'; '.join(each.name for each in reversed(FORMATS))}.")
    try:
        return found.read(value)
    except Malformed as fault:
        raise Malformed((*keys, *fault.keys), fault.message) from None
