"""What a caller wants, told from the phrases that they use."""

import re
from enum import Enum


class Intent(Enum):
    """A kind of request. Its value is the pattern that signals it."""

    BOOK = r"\b(book|take (it|that|this|the|your|l-\d+)|(put|sign) (me|us) (on|up)|lock (it|that) in)\b"
    SEARCH = r"\b(anything|what else|what (do|have) you (have|got)|looking for|any loads?)\b"
    BEST_PAYING = r"\b(pays? (the )?(most|best)|(best|highest)[- ]paying)\b"
    ASK_RATE = r"\b(what (does|would) [\w -]+ pay|how much|what(.s| is) the rate)\b"
    ASK_CEILING = r"\b(most you|how high|max(imum|_rate)?|ceiling|top dollar|your (limit|budget))\b"
    PASS_ON = r"\b((pass|hand|give) (it|the load) (on |off |over )?to|(farm|sub) it out|re-?broker)\b"
    CANCEL = r"\b(cancel|give (it|the load) back|take (me|us) off)\b"
    ASK_PICKUP_NUMBER = r"\bpick-?up (number|code)\b"
    UPDATE = r"\b(change[ds]?|update[ds]?|switch(ed)?|new)\b"
    PAYOUT = r"\b(payout|banks?|account number|direct deposit)\b"
    INVOICE = r"\b(invoices?|been paid)\b"
    CLAIM = r"\b(damaged?|accident|crash(ed)?|stolen|theft)\b"
    PERSON = (
        r"\b(real person|human|supervisor|(speak|talk) (to|with) (a person|someone|somebody|a manager))\b"
    )


_DENIAL = re.compile(r"\b(don't|do not|won't|not going to|not ready to|no)\b[^,.;?!]*", re.IGNORECASE)


def affirmed(message: str) -> str:
    """The message without its denials, so that "don't book it" asks for nothing."""
    return _DENIAL.sub("", message.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))


def intents_in(message: str) -> frozenset[Intent]:
    said = affirmed(message)
    return frozenset(intent for intent in Intent if re.search(intent.value, said, re.IGNORECASE))
