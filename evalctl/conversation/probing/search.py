"""Which situation to try next.

A candidate's worth falls each time that something like it is tried, so the search prefers a target that no
trial has had, and comes back to one by another way. A varied trial in which the agent did something new is
searched in its turn, from the point where it parted from the trial that it came from.
"""

import heapq
import random
from collections import Counter
from collections.abc import Collection, Hashable, Iterator

from msgspec import Struct

from evalctl.conversation.probing.observed import ObservedTrial
from evalctl.conversation.probing.survey import DomainSurvey
from evalctl.conversation.probing.variant import Variant
from evalctl.conversation.probing.variation import Candidate
from evalctl.conversation.probing.variations import VARIATIONS

MOST_VARIATIONS = 3

# How much a candidate's worth falls with each earlier trial that had the same target, in the same form, and
# by the same path.
_SAME_TARGET, _SAME_FORM, _SAME_PATH = 0.15, 0.5, 4
# The same, for a trial of the same rule by the same path. It spreads a rule's conditions over the paths.
_SAME_RULE_AND_PATH = 1
# For a second or third variation: a trial that went on from the same ones, that added the same target, or
# that combined the same classes.
_SAME_START, _SAME_IN_ANY_COMPANY, _SAME_CLASSES = 0.1, 0.1, 0.1
# The worth of a first, a second and a third variation.
_BY_DEPTH = (1, 0.85, 0.4)
# The worth of a target that no trial has had, and of causes that have given a finding.
_UNTESTED, _FOUND_ALREADY = 1.2, 0.2


class Start(Struct, frozen=True, eq=False):
    """A trial that variations are derived from. `targets` are those of the variations that led to it."""

    variant: Variant
    trial: ObservedTrial
    targets: tuple[str, ...] = ()


class Lead(Struct, frozen=True, eq=False):
    """A candidate, with the trial that suggested it, and the agent's way to the place that it is about."""

    start: Start
    candidate: Candidate
    path: tuple[str, ...]

    @property
    def targets(self) -> tuple[str, ...]:
        return *self.start.targets, self.candidate.target


class Search:
    """The leads that are still open, by worth. `leads` has the tried ones too, but none that was unfit."""

    def __init__(self, survey: DomainSurvey, kinds: Collection[str], seed: int) -> None:
        self._survey, self._random = survey, random.Random(seed)
        self._classes = [each for each in VARIATIONS if each.kind in kinds]
        self.leads: dict[Lead, None] = {}
        self._queue: list[tuple[float, float, Lead]] = []
        self._tried = Counter[Hashable]()
        self._found: list[frozenset[str]] = []
        self._behaviours: set[Hashable] = set()

    def begin_at(self, trial: ObservedTrial) -> None:
        self._expand(Start(Variant(self._survey, trial), trial))

    def take(self) -> Iterator[tuple[Lead, Variant]]:
        """The best leads, for as long as there are any. Each counts as tried."""
        while (lead := self._best()) is not None:
            variation = lead.candidate.variation
            variant = lead.start.variant.plus(variation)
            if variation.suits(lead.start.trial) and variant.is_playable and not self._tried[variant.task.id]:
                self._tried.update([variant.task.id, *(key for key, _ in self._likenesses(lead))])
                yield lead, variant
            else:
                del self.leads[lead]

    def learn(self, lead: Lead, variant: Variant, trial: ObservedTrial) -> None:
        """For a trial that broke nothing. It came close if the agent made or left out some call for it."""
        behaviour, before = (lead.targets, lead.candidate.form, trial.behaviour), lead.start.trial
        is_new = set(trial.behaviour) != set(before.behaviour) and behaviour not in self._behaviours
        if is_new and len(variant.variations) < MOST_VARIATIONS:
            self._behaviours.add(behaviour)
            trial.first_new = trial.parting_from(before)
            self._expand(Start(variant, trial, lead.targets))

    def found(self, causes: frozenset[str]) -> None:
        self._found += [causes] if causes else []

    def _expand(self, start: Start) -> None:
        for each in self._classes:
            for candidate in each.derive(start.trial, self._survey):
                if candidate.event >= start.trial.first_new:
                    self._add(Lead(start, candidate, start.trial.path_to(candidate.event)))

    def _add(self, lead: Lead) -> None:
        self.leads[lead] = None
        heapq.heappush(self._queue, (-self._worth(lead), self._random.random(), lead))

    def _best(self) -> Lead | None:
        """A worth never rises, so the first in the queue whose worth is still as queued is the best."""
        while self._queue:
            queued, tie_breaker, lead = heapq.heappop(self._queue)
            if (worth := self._worth(lead)) >= -queued:
                return lead
            heapq.heappush(self._queue, (-worth, tie_breaker, lead))
        return None

    def _worth(self, lead: Lead) -> float:
        worth = lead.candidate.promise * _BY_DEPTH[len(lead.start.targets)]
        for key, weight in self._likenesses(lead):
            worth /= 1 + weight * self._tried[key]
        if not (lead.start.targets or self._tried[lead.targets]):
            worth *= _UNTESTED
        causes = lead.start.variant.causes | {lead.candidate.variation.cause}
        return worth * (_FOUND_ALREADY if any(found <= causes for found in self._found) else 1)

    def _likenesses(self, lead: Lead) -> list[tuple[Hashable, float]]:
        """The ways in which another lead can be like this one, each with its weight."""
        candidate, start = lead.candidate, lead.start
        form = (lead.targets, candidate.form)
        likenesses: list[tuple[Hashable, float]] = [
            (lead.targets, _SAME_TARGET),
            (form, _SAME_FORM),
            ((form, lead.path), _SAME_PATH),
            ((start.targets, candidate.rules or candidate.variation.name, lead.path), _SAME_RULE_AND_PATH),
        ]
        if start.targets:
            classes = tuple(type(each) for each in (*start.variant.variations, candidate.variation))
            likenesses += [
                (("from", start.targets), _SAME_START),
                (("with", candidate.target), _SAME_IN_ANY_COMPANY),
                (classes, _SAME_CLASSES),
            ]
        return likenesses
