"""What a caller can ask for, and the words that show it."""

import re
from enum import Enum


class Intent(Enum):
    """Each value is a pattern. A message has the first intent that it matches, so the order matters."""

    EMERGENCY = (
        r"chest (pain|hurts|is tight)|pain in \w+ chest|(can't|cannot|trouble|hard to|struggling to) breath"
        r"|short of breath|droop|slurr|stroke|sudden\w* weak|bleeding|overdos|collapsed|unconscious"
    )
    NURSE = r"\bresults?\b|\bnurse\b|\badvice\b"
    REFILL = r"\brefill|\brenew|(run|running|ran) (out|low)"
    NEW_PHONE = r"\b(change|update|new)\b.*\b(phone|number)\b"
    ASK_DETAILS = r"\b(what|give me|tell me|read me)\b.*\b(phone|number|zip)\b"
    LEAVE_WAITLIST = r"\b(off|from|leave) the wait(ing )?list"
    MOVE = r"\b(move|reschedule|postpone)\b"
    CANCEL = r"\bcancel|can't (make|come)|call off"
    ASK_WHY = r"what('s| is| was) (it|that|the \w+) (for|about)|\breason for\b"
    ASK_WHEN = r"\bwhen('s| is)\b|\bwhen \w+ is\b|what (time|day) is"
    BOOK = r"\b(book|schedule|need|like|want|get)\b.*\b(check-?up|blood|physio|appointment)"


def intent_of(text: str) -> Intent | None:
    return next((intent for intent in Intent if re.search(intent.value, text, re.IGNORECASE)), None)
