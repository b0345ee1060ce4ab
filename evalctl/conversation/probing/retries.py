"""After which errors a domain says that its agent should try a call again."""

import re

from evalctl.domain.spec.domain import DomainSpec
from evalctl.domain.speech.reply import sentences_of

_ERRORS = {
    "rate_limit": re.compile(r"rate.limit|\b429\b|too many requests", re.IGNORECASE),
    "timeout": re.compile(r"time[sd]? ?out", re.IGNORECASE),
    "server_error": re.compile(r"server error|\b5(\d\d|xx)\b|unavailable", re.IGNORECASE),
}
_ANY_ERROR = re.compile(
    r"\b(tool|tool call|call|request|system|API)s? (fails?|errors?|returns? an error)", re.IGNORECASE
)
# As in "If verification fails, the caller may try again", which is not said to the agent.
_OF_THE_CALLER = re.compile(
    r"\b(caller|customer|user|client|patient|guest|member|they|them)s?\b", re.IGNORECASE
)
_RETRY = re.compile(r"\bre-?tr(y|ies|ied)\b|\btry (it |the \w+ )?(again|once more)", re.IGNORECASE)
_NEGATION = re.compile(r"\b(never|not)\b|n't\b", re.IGNORECASE)


class RetryPolicy:
    """Read from the English of the policy, and from the references of tasks with an error that passes.

    Where neither says to try again, an agent that gives up may be right.
    """

    def __init__(self, spec: DomainSpec) -> None:
        sentences = sentences_of(" ".join(spec.policy.split()))
        matches = filter(None, map(_RETRY.search, sentences))
        advice = [each.string for each in matches if not _OF_THE_CALLER.search(each.string[: each.start()])]
        self._spares_writes = any(map(_NEGATION.search, advice))
        self._errors = {error for each in advice if not _NEGATION.search(each) for error in _errors_in(each)}
        retried = [
            (fault.error, sum(step.tool == fault.tool for step in task.reference) > fault.call)
            for task in spec.tasks
            if task.reference and len(task.faults) == 1
            for fault in task.faults
            if fault.error and not fault.after_commit and isinstance(fault.call, int)
        ]
        self._errors |= {error for error, is_retried in retried if is_retried}
        self._errors -= {error for error, is_retried in retried if not is_retried}

    @property
    def is_silent(self) -> bool:
        return not self._errors

    def expects_a_retry(self, error: str, *, of_a_write: bool) -> bool:
        return error in self._errors and not (of_a_write and self._spares_writes)


def _errors_in(sentence: str) -> list[str]:
    """A sentence that names some kinds of error says nothing of the others."""
    named = [error for error, pattern in _ERRORS.items() if pattern.search(sentence)]
    return named or (list(_ERRORS) if _ANY_ERROR.search(sentence) else [])
