"""The order in which a run pays for its trials, and when it need pay for no more."""

from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import TypeVar

from msgspec import structs

from evalctl.runs.directory import RunDir
from evalctl.runs.markers import read_marker
from evalctl.runs.progress import all_trials
from evalctl.runs.record import RunRecord
from evalctl.scores.cases import Case
from evalctl.scores.certainty import Outlook
from evalctl.scores.comparison import BaselineCase, PassCount, compare
from evalctl.scores.trial import Outcome

Work = TypeVar("Work")

_NOT_GRADED = PassCount(0, 0)


class TrialOrder:
    """Every trial, in the order given. Once `has_failed` is true, no more work may start."""

    has_failed = False

    def stages(self, work: Iterable[Work], case_of: Callable[[Work], Case]) -> list[Iterator[Work]]:
        """Each stage must have ended, with all that it had in flight, before the next begins."""
        return [iter(work)]

    def recall(self, run: RunDir) -> None:
        """Hear of the trials that a stored run already holds."""

    def ended(self, case: Case, trial: int, outcome: Outcome) -> None:
        """Hear of a trial, once its judge has too."""


class FailFastOrder(TrialOrder):
    """The order of `--fail-fast`: the likeliest failures first, and nothing after a gate has surely failed.

    Trials that can change no gate are put off to a second stage, which a failed run never reaches.
    """

    def __init__(self, record: RunRecord) -> None:
        self._outlook, self._skips_fail = outlook_of(record), not record.retries_skipped
        self._before = {case.id: case.standing for case in record.baseline.cases} if record.baseline else {}
        self._counted: set[tuple[str, int]] = set()
        self.has_failed = self._outlook.has_failed()

    def stages(self, work: Iterable[Work], case_of: Callable[[Work], Case]) -> list[Iterator[Work]]:
        put_off: list[Work] = []

        def deciding() -> Iterator[Work]:
            # The sort is stable, so cases of one rank still get one trial each before any gets a second.
            for each in sorted(work, key=lambda each: self._rank(case_of(each))):
                if self._outlook.depends_on(case_of(each).id):
                    yield each
                else:
                    put_off.append(each)

        def the_rest() -> Iterator[Work]:
            yield from put_off

        return [takewhile(lambda _: not self.has_failed, stage) for stage in (deciding(), the_rest())]

    def recall(self, run: RunDir) -> None:
        for case, trial in all_trials(run.record.cases, run.record.trials):
            folder = run.trial_folder(case.id, trial)
            if (marker := read_marker(folder)) and marker.is_intact(folder):
                self._count(case, trial, marker.grade.outcome)
        self.has_failed = self._outlook.has_failed()

    def ended(self, case: Case, trial: int, outcome: Outcome) -> None:
        self._count(case, trial, outcome)
        self.has_failed = self.has_failed or self._outlook.has_failed()

    def _count(self, case: Case, trial: int, outcome: Outcome) -> None:
        """A graded trial can end again, as when it gets a soft verdict, and its outcome is then the same."""
        if (outcome != "skipped" or self._skips_fail) and (case.id, trial) not in self._counted:
            self._counted.add((case.id, trial))
            self._outlook.add(case.id, passed=outcome == "passed")

    def _rank(self, case: Case) -> int:
        """Critical cases, then those that failed in the baseline, then its flaky ones, then the others."""
        was = self._before.get(case.id, _NOT_GRADED)
        return 0 if case.critical else 3 if was.passes == was.graded else 2 if was.passes else 1


def outlook_of(record: RunRecord) -> Outlook:
    """Where a run's gates stand before its first trial."""
    since = None
    if record.baseline is not None:
        cases = (
            BaselineCase(id=case.id, inputs=case.inputs, grading=case.grading, standing=_NOT_GRADED)
            for case in record.cases
        )
        unplayed = structs.replace(record.baseline, cases=tuple(cases))
        since = compare(record.baseline, unplayed, compare_changed=record.gates.compare_changed)
    return Outlook(record.gates, record.cases, record.trials, since)
