"""A baseline's trials, and where one of them parts from a trial that now fails."""

from collections.abc import Callable
from itertools import takewhile
from operator import attrgetter
from pathlib import Path
from typing import Literal

from msgspec import Struct

from evalctl.suites.results.trial_view import TrialView

_ABSENCES = {
    "missing": "That run is not at hand.",
    "replaced": "Another run has taken its id since.",
    "unidentified": "Nothing that this run stored can tell that run from another with its id.",
}
# What happened at an event, without what the checks made of it.
_happening = attrgetter("type", "text", "tool", "args", "ok", "result", "error")


class BaselineTrials(Struct, frozen=True):
    """The trials of the run that was the baseline, or the reason for their `absence`.

    `passed_trial` reads a pass of a case, under the given number if it can. `folder` is where the run is.
    """

    run_id: str
    absence: Literal["missing", "replaced", "unidentified"] | None = None
    passed_trial: Callable[[str, int], TrialView | None] = lambda case, trial: None
    folder: Path | None = None

    @property
    def why_not_shown(self) -> str:
        return _ABSENCES[self.absence] if self.absence else "Its files are missing or damaged."


def shared_events(old: TrialView, new: TrialView) -> int:
    """How many events the two have in common before they part."""
    pairs = zip(old.events, new.events, strict=False)
    return sum(1 for _ in takewhile(lambda pair: _happening(pair[0]) == _happening(pair[1]), pairs))


def went_alike(old: TrialView, new: TrialView) -> bool:
    same_events = shared_events(old, new) == len(old.events) == len(new.events)
    return same_events and (old.patch, old.output, old.stderr) == (new.patch, new.output, new.stderr)
