"""What an operation's words imply and no op encodes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from http import HTTPStatus

from evalctl.contract.words import clip
from evalctl.drafting.openapi.operations import Operation
from evalctl.drafting.openapi.prose import sentences, short_text

# The statuses that turn down a well-formed request for a reason of the business.
_REFUSALS = {
    code: HTTPStatus(int(code)).phrase for code in ("400", "402", "403", "409", "410", "412", "422", "423")
}
_REFUSALS["4XX"] = "Client Error"
_FORM_ONLY = re.compile(r"\b(invalid|malformed|validation|bad request|missing|syntax)\b", re.IGNORECASE)
_SIDE_EFFECT = re.compile(
    r"(?<!can )(?<!response )(?<!see )\balso\b|\b(becomes?|triggers|notifies|emails|sends (an?|the)"
    r"|automatically|cascad\w+|side.effect|(sets?|moves?|changes) .{1,60} to|mark(s|ed) .{0,40}as"
    r"|(is|are|will be) (deleted|removed|charged|refunded|released|cancell?ed|notified|emailed|closed"
    r"|freed|voided|revoked|credited|debited|billed|archived|deactivated|restocked)"
    r"|(?<=\w )(archives|detaches|deactivates|releases|revokes|refunds the|charges the|cancels)|soft.delet\w+"
    r"|not (permanently|actually) (remove|delete)d?"
    r"|(fee|penalty) .{0,40}applies)\b",
    re.IGNORECASE,
)
_RESTRICTION = re.compile(
    r"\b(reject(s|ed)?|refuse[sd]?|will fail|(can|may) only|cannot be|can't be|not (be )?(allowed|permitted)"
    r"|only (supports?|returns?|lists?|works?|available|allowed|possible|if|when)|returns? an error"
    r"|if(?! (you|needed|necessary|any|successful)\b)|unless|as long as|provided that|must)\b",
    re.IGNORECASE,
)
_FEWEST_FOR_BOILERPLATE = 4
_TRACING = re.compile(r"version|(request|correlation|trace).?id|^trace", re.IGNORECASE)


class OperationHints:
    """A writer of review notes on operations. It passes over a refusal that many of them share.

    `common_headers` are those that a client sends with most of its calls, such as a tenant or a version.
    """

    def __init__(self, operations: Sequence[Operation]) -> None:
        uses = Counter(refusal for operation in operations for refusal in operation.refusals.items())
        least = max(_FEWEST_FOR_BOILERPLATE, len(operations) / 3)
        self._boilerplate = {refusal for refusal, times in uses.items() if times >= least}
        sent = Counter(each.name for one in operations for each in one.inputs if each.place == "header")
        writes = sum(operation.method != "get" for operation in operations)
        least = max(_FEWEST_FOR_BOILERPLATE, min(least, writes / 2 or least))
        self.common_headers = [
            name for name, times in sent.items() if times >= least or _TRACING.search(name)
        ]

    def notes(self, operation: Operation, writes: bool) -> Iterator[str]:
        yield from operation.doubts
        if operation.deprecated:
            yield "The spec marks this operation as deprecated. Delete the tool if agents must not use it."
        for status, description in operation.refusals.items():
            if status == "409" or (status in _REFUSALS and self._is_specific(status, description)):
                reason = short_text(description, 200).rstrip(".") or _REFUSALS[status]
                yield f"The API can refuse with {status} ({reason}). Add a check whose `where` says when."
        said = dict.fromkeys(sentences(operation.summary) + sentences(operation.description))
        for sentence in list(filter(_RESTRICTION.search, said))[:2]:
            yield (
                f'This reads like a restriction: "{clip(sentence, 240)}" If the agent must keep it, add it '
                "to `invariants`. Add to `checks` only if the real API refuses such a call."
            )
        for sentence in list(filter(_SIDE_EFFECT.search, said))[: 2 * writes]:
            yield f'This reads like a side effect: "{clip(sentence, 240)}" Add ops for whatever else changes.'

    def _is_specific(self, status: str, description: str) -> bool:
        text = short_text(description, 200).rstrip(".").lower()
        is_stock = text in ("", "error", _REFUSALS[status].lower(), "unprocessable content")
        return not (is_stock or _FORM_ONLY.search(text) or (status, description) in self._boilerplate)
