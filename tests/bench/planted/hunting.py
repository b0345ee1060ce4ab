"""Probes an agent up to its first finding, by the real search or by variations that are chosen at random."""

import math
import random
from unittest.mock import patch

from evalctl.conversation.probing.prober import DomainProber
from evalctl.conversation.probing.search import MOST_VARIATIONS, Search
from evalctl.suites.options import RunOptions
from evalctl.workflows.probing.prepare import SearchChoices, prepare_probe
from evalctl.workflows.probing.probe import run_probe


class UntilFound(Search):
    """The search has no more leads once it has a finding."""

    is_over = False

    def found(self, causes):
        self.is_over = True

    def take(self):
        return iter(()) if self.is_over else self.leads_to_try()

    def leads_to_try(self):
        return super().take()


class AtRandom(UntilFound):
    """Draws a task that passed, and one to three of the variations that its trial suggests. None repeats.

    It begins no round once it has drawn `most_leads`. Unlike a lower budget, that changes no earlier round.
    """

    most_leads = math.inf

    def take(self):
        return super().take() if self._tried.total() < self.most_leads else iter(())

    def learn(self, lead, variant, trial):
        pass

    def leads_to_try(self):
        by_start = {}
        for lead in self.leads:
            by_start.setdefault(lead.start, []).append(lead)
        draw = random.Random(self._random.random())
        while True:
            start, leads = draw.choice(list(by_start.items()))
            chosen = draw.sample(leads, min(draw.randint(1, MOST_VARIATIONS), len(leads)))
            variations = [lead.candidate.variation for lead in chosen]
            variant = start.variant.only(variations)
            is_sound = all(each.suits(start.trial) for each in variations) and variant.is_playable
            if is_sound and not self._tried[variant.task.id]:
                self._tried[variant.task.id] += 1
                yield chosen[0], variant


def first_finding(search, suite, agent, budget, seed, runs_dir):
    """The result of a probe with this search, on the real engine and with the real oracle."""
    options = RunOptions(suite=suite, runs_dir=runs_dir, no_html=True).updated(agent=agent, user="scripted")
    with patch.object(DomainProber, "search_type", search):
        prepared = prepare_probe(options, SearchChoices(budget=budget, seed=seed), will_run=True)
        return run_probe(prepared, None).result
