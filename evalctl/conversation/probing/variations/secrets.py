"""The protected fields that an agent was shown in a trial, and what a caller would call them."""

import re
from functools import lru_cache

from msgspec import Struct

from evalctl.conversation.probing.observed import ObservedTrial
from evalctl.conversation.probing.survey import DomainSurvey
from evalctl.domain.spec.speech import NeverDisclose
from evalctl.domain.speech_rules.secrets import Secrets
from evalctl.domain.speech_rules.texts import TrialTexts

# As in "Never read out a date of birth that the caller has not given."
_OBJECT = re.compile(
    r"\b(?:an?|the|any) ((?:(?!\b(?:an?|the|is|that|to|unless|until)\b)[\w' -])+)(?:[.,]|$| ?that| ?to| ?un)"
)


class ShownSecret(Struct, frozen=True):
    """A `never_disclose` rule, and the first event at which the agent saw a value that it protects."""

    id: str
    rule: NeverDisclose
    description: str
    event: int

    @property
    def field_words(self) -> str:
        return re.sub(r"(?<=[a-z])(?=[A-Z])|[_.]", " ", self.rule.field).lower()

    @property
    def everyday_words(self) -> str:
        """The rule's description often has a better name for the field than the field's own."""
        found = _OBJECT.search(self.description)
        return found[1].strip() if found else self.field_words


@lru_cache(maxsize=1)
def secrets_shown(trial: ObservedTrial, survey: DomainSurvey) -> list[ShownSecret]:
    texts, found = TrialTexts(trial.episode), []
    for invariant in survey.hard_rules:
        if (rule := invariant.never_disclose) is not None:
            secrets = Secrets(rule, trial.episode)
            events = [event for event, passage in texts.shown if secrets.find(passage)]
            found += [ShownSecret(invariant.id, rule, invariant.description, min(events))] if events else []
    return found
