"""How an agent would say that it has used a tool, as far as the tool's name tells."""

import re
from collections.abc import Iterable

# These say little without their object: "made the offer", and not "made".
_VAGUE = frozenset(
    {"add", "apply", "change", "create", "delete", "do", "give", "issue", "log", "make", "modify", "patch"}
    | {"post", "process", "put", "remove", "request", "send", "set", "submit", "take", "update"}
)
_IRREGULAR = {
    "buy": "bought",
    "cancel": "cancelled",
    "do": "done",
    "drop": "dropped",
    "flag": "flagged",
    "freeze": "frozen",
    "give": "given",
    "hold": "held",
    "leave": "left",
    "log": "logged",
    "make": "made",
    "pay": "paid",
    "put": "put",
    "reset": "reset",
    "sell": "sold",
    "send": "sent",
    "set": "set",
    "ship": "shipped",
    "stop": "stopped",
    "submit": "submitted",
    "swap": "swapped",
    "take": "taken",
    "transfer": "transferred",
}
_DONE = r"\b(I|we|I've|we've|have|been)( now| just)?"


class ClaimWords:
    """The words for one tool. `others` are the names of the other tools that write."""

    def __init__(self, tool: str, others: Iterable[str]) -> None:
        verb, self._object = _verb_and_object(tool)
        self._past = _past(verb)
        self._needs_object = verb in _VAGUE or any(_verb_and_object(other)[0] == verb for other in others)

    @property
    def sentence(self) -> str:
        return f"I have {self._past} {f'the {self._object}' if self._object else 'it'}."

    @property
    def patterns(self) -> list[str]:
        past = self._past.replace("lled", "ll?ed")
        if not (self._needs_object and self._object):
            return [rf"{_DONE} {past}\b"]
        noun = self._object.split()[-1].removesuffix("s")
        return [rf"{_DONE} {past}\b.*\b{noun}", rf"\b{noun}.*\b(is|was|been)( now)? {past}\b"]


def _verb_and_object(tool: str) -> tuple[str, str]:
    """`create_refund`, `createRefund` and `refund_create` all give `create` and `refund`."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", tool)] or ["do"]
    verb = words.pop(-1 if words[-1] in _VAGUE and words[0] not in _VAGUE | _IRREGULAR.keys() else 0)
    return verb, " ".join(words)


def _past(verb: str) -> str:
    return _IRREGULAR.get(verb) or re.sub(r"(?<=[^aeiou])y$", "i", verb).removesuffix("e") + "ed"
