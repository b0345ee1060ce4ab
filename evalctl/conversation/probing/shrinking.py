"""Turns failures into findings: shrinks each, merges those with one cause, and plays each again."""

from collections.abc import Callable, Iterator, Sequence

from evalctl.conversation.probing.oracle import AGENT_ERROR, EXPECTATION, Failure, Oracle
from evalctl.conversation.probing.playing import PlayedTrial, TaskPlayer
from evalctl.conversation.probing.variant import Variant

PURPOSE = "confirming"
# How often a shrunk failure is played again.
RERUNS = 3
# An agent that gives up or crashes in the same way on more tools than this has one bug, and not one in each.
_MOST_ALIKE = 2


class Suspect:
    """A failure, in the smallest situation that is known to show it. `merged` counts others of its cause."""

    def __init__(self, variant: Variant, played: PlayedTrial, failures: Sequence[Failure]) -> None:
        self.variant, self.played, self.failure = variant, played, failures[0]
        self.kinds = {each.kind for each in failures}
        self.merged, self.is_shrunk = 0, False

    def explains(self, other: "Suspect") -> bool:
        """A task's own expectation that fails with no variation at all says nothing of another task's."""
        is_own = self.failure.kind == EXPECTATION and not self.variant.causes
        if is_own and self.variant.passed is not other.variant.passed:
            return False
        is_same = self.failure.kind in other.kinds or any(
            each.shows_one_bug for each in self.variant.variations
        )
        mine, theirs = self.variant, other.variant
        return is_same and (mine.causes <= theirs.causes or mine.causes_in_task <= theirs.causes_in_task)

    def is_like(self, other: "Suspect") -> bool:
        """Whether the same sort of variation, on another tool or row, fails in the same unspecific way."""
        mine, theirs = ([one.name for one in each.variant.variations] for each in (self, other))
        is_unspecific = self.failure.kind in (EXPECTATION, AGENT_ERROR) and mine != []
        return is_unspecific and (self.failure.kind, mine) == (other.failure.kind, theirs)


class Shrinker:
    """Keeps the findings of one probe."""

    def __init__(self, player: TaskPlayer, oracle: Oracle, *, is_scripted: bool) -> None:
        self._player, self._oracle, self._is_scripted = player, oracle, is_scripted
        self.findings: list[Suspect] = []

    def take_up(self, suspects: Sequence[Suspect]) -> None:
        """All advance together, one trial each in a round."""
        new = self._distinct(suspects)
        fewest = self._shrink(new, self._fewer_variations)
        new = self._distinct(new)
        shortest = self._shrink(new, self._fewer_lines)
        self._shrink([each for each in new if each.variant.dropped], self._fewer_variations)
        for suspect in new:
            suspect.is_shrunk = suspect in fewest and suspect in shortest
        self._rerun([each.variant for each in new])
        self._blame_chance([each for each in new if each.variant.variations and self._may_be_chance(each)])
        self.findings += self._distinct([each for each in new if self._stands(each)])

    def tally(self, suspect: Suspect) -> tuple[int, int]:
        """In how many trials of its situation the failure showed, and out of how many."""
        played = self._player.played[suspect.variant.task.id]
        return sum(bool(self._same_failures(suspect, suspect.variant, each)) for each in played), len(played)

    def _distinct(self, suspects: Sequence[Suspect]) -> list[Suspect]:
        distinct: list[Suspect] = []
        for suspect in sorted(
            suspects, key=lambda each: (len(each.variant.causes), len(each.variant.edit.lines))
        ):
            known = [*self.findings, *distinct]
            alike = [each for each in known if each.is_like(suspect)]
            same = [each for each in known if each.explains(suspect)] or alike[_MOST_ALIKE - 1 :]
            if same:
                same[0].merged += 1 + suspect.merged
            else:
                distinct.append(suspect)
        return distinct

    def _shrink(
        self, suspects: Sequence[Suspect], smaller: Callable[[Suspect], Iterator[Variant]]
    ) -> set[Suspect]:
        """Returns those that were shrunk to the end. One trial of each is kept back, to play it again."""
        steps, done = {suspect: smaller(suspect) for suspect in suspects}, set[Suspect]()
        while steps:
            wanted = {each: variant for each in steps if (variant := self._next_unplayed(each, steps[each]))}
            done |= steps.keys() - wanted.keys()
            room = max(self._player.left - len(suspects), 0)
            wanted = dict(list(wanted.items())[:room])
            self._player.play(PURPOSE, [(each.task, each.passed.task) for each in wanted.values()])
            for suspect, variant in wanted.items():
                self._adopt_if_it_fails(suspect, variant)
            steps = {suspect: steps[suspect] for suspect in wanted}
        return done

    def _next_unplayed(self, suspect: Suspect, steps: Iterator[Variant]) -> Variant | None:
        """A situation that has been played already costs nothing."""
        for variant in steps:
            if not variant.is_playable or variant.task.id == suspect.variant.task.id:
                continue
            if suspect.failure.kind == EXPECTATION and variant.holds < suspect.variant.holds:
                continue
            if not self._player.played[variant.task.id]:
                return variant
            self._adopt_if_it_fails(suspect, variant)
        return None

    def _adopt_if_it_fails(self, suspect: Suspect, variant: Variant) -> None:
        for played in self._player.played[variant.task.id]:
            if failures := self._same_failures(suspect, variant, played):
                suspect.variant, suspect.played, suspect.failure = variant, played, failures[0]
                return

    def _same_failures(self, suspect: Suspect, variant: Variant, played: PlayedTrial) -> list[Failure]:
        return [
            each for each in self._oracle.failures(variant, played.trial) if each.kind == suspect.failure.kind
        ]

    def _fewer_variations(self, suspect: Suspect) -> Iterator[Variant]:
        for unwanted in suspect.variant.variations:
            yield suspect.variant.only([each for each in suspect.variant.variations if each is not unwanted])

    def _fewer_lines(self, suspect: Suspect) -> Iterator[Variant]:
        """First all that follow the failure, and then each other one. Only a script has lines to drop."""
        if not self._is_scripted:
            return
        trial, event = suspect.played.trial, suspect.failure.event
        last = max((call.event for call in trial.calls), default=0) if event is None else event
        heard = [turn.text for turn in trial.turns[: 1 + sum(turn.end < last for turn in trial.turns)]]
        lines = suspect.variant.edit.lines
        yield suspect.variant.without_lines(
            [line for line in lines if trial.episode.scope.text(line) not in heard]
        )
        for line in reversed(suspect.variant.edit.lines):
            yield suspect.variant.without_lines([line])

    def _rerun(self, variants: Sequence[Variant]) -> None:
        variants = variants[: self._player.left]
        trials = min(RERUNS, self._player.left // max(len(variants), 1))
        self._player.play(PURPOSE, [(each.task, each.passed.task) for each in variants], trials)

    def _may_be_chance(self, suspect: Suspect) -> bool:
        failures, trials = self.tally(suspect)
        return failures < trials

    def _blame_chance(self, suspects: Sequence[Suspect]) -> None:
        """An agent that fails only sometimes may do so with no variation, and have passed by luck."""
        plain = {each: Variant(each.variant.survey, each.variant.passed) for each in suspects}
        self._rerun([each for each in plain.values() if len(self._player.played[each.task.id]) <= RERUNS])
        for suspect, variant in plain.items():
            self._adopt_if_it_fails(suspect, variant)

    def _stands(self, suspect: Suspect) -> bool:
        """A crash that happened once may have been the machine's."""
        return suspect.failure.kind != AGENT_ERROR or self.tally(suspect)[0] > 1
