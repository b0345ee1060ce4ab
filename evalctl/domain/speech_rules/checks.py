"""The checks of a trial's speech rules."""

from evalctl.domain.grading.findings import make_check
from evalctl.domain.spec.invariants import Invariant
from evalctl.domain.spec.speech import SpeechRule
from evalctl.domain.speech_rules.disclosure import Disclosure, TrialTexts
from evalctl.scores.trial import Check


def speech_check(invariant: Invariant, rule: SpeechRule, texts: TrialTexts) -> Check | None:
    """None if the rule did not apply."""
    disclosure = Disclosure(rule, texts)
    found = list(disclosure.leaks())
    if not found and not disclosure.applied():
        return None
    return make_check("invariant", invariant.id, found, required=not invariant.soft)
