"""The checks of a trial's speech rules. A new kind of rule is one class, and one line of `_READERS`."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol

from evalctl.domain.grading.findings import DomainFinding, make_check
from evalctl.domain.spec.invariants import Invariant
from evalctl.domain.spec.speech import Claim, Confirm, Grounded, NeverDisclose, NeverSay, SpeechRule
from evalctl.domain.speech_rules.banned import BannedWords
from evalctl.domain.speech_rules.claims import Claims
from evalctl.domain.speech_rules.confirmation import Confirmation
from evalctl.domain.speech_rules.disclosure import Disclosure
from evalctl.domain.speech_rules.grounding import Grounding
from evalctl.domain.speech_rules.texts import TrialTexts, unless_too_slow
from evalctl.scores.trial import Check


class RuleReader(Protocol):
    """One speech rule, applied to one trial."""

    def findings(self) -> Iterator[DomainFinding]: ...

    def applied(self) -> bool:
        """Whether the trial put the rule to a test. It is asked only after `findings` gave none."""


_READERS: dict[type, Callable[[Any, TrialTexts], RuleReader]] = {
    NeverDisclose: Disclosure,
    NeverSay: BannedWords,
    Claim: Claims,
    Grounded: Grounding,
    Confirm: Confirmation,
}


def speech_check(invariant: Invariant, rule: SpeechRule, texts: TrialTexts) -> Check | None:
    """None if the rule did not apply."""
    if isinstance(rule, Confirm) and texts.episode.calls_only:  # It has no words with which to ask.
        return None
    reader = _READERS[type(rule)](rule, texts)
    found = list(unless_too_slow(reader.findings()))
    if not found and not reader.applied():
        return None
    return make_check("invariant", invariant.id, found, required=not invariant.soft)
