"""Has a probe's tasks played, within its budget, and reads the trials back."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.words import clip
from evalctl.conversation.probing.observed import ObservedTrial
from evalctl.conversation.probing.oracle import is_agents_error
from evalctl.conversation.trials.transcript import TRANSCRIPT, Transcript
from evalctl.domain.load import Domain
from evalctl.domain.spec.tasks import Task
from evalctl.files.store import read_if_intact
from evalctl.runs.markers import read_marker
from evalctl.scores.trial import Grade
from evalctl.suites.definition import Definition
from evalctl.suites.probing import Rounds

# The mock cannot play such a trial, however often it is asked to.
_SUITE_FAULTS = (Code.TOOL_FAILED, Code.CASE_INVALID)
_REASON_LENGTH = 300
_NOT_PLAYED = "Some trials were not played."


class PlayedTrial(Struct, frozen=True):
    """A trial, with the folder that holds it."""

    trial: ObservedTrial
    folder: Path


class TaskPlayer:
    """Plays rounds. `spent` counts trials by purpose, and `played` has each task's trials by its id.

    `stopped` is why a round was left with trials that a resume can complete. No round follows such a one.
    """

    def __init__(
        self, domain: Domain, define: Callable[[Domain], Definition], rounds: Rounds[Definition], budget: int
    ):
        self._domain, self._define, self._rounds, self._budget = domain, define, rounds, budget
        self.spent = Counter[str]()
        self.played: dict[str, list[PlayedTrial]] = defaultdict(list)
        self.stopped: str | None = None
        self.is_scripted = False

    @property
    def left(self) -> int:
        return 0 if self.stopped else self._budget - self.spent.total()

    def play(self, purpose: str, tasks: Sequence[tuple[Task, Task]], trials: int = 1) -> None:
        """Each task comes with the suite's own that it is a variation of."""
        by_id = {task.id: (task, origin) for task, origin in tasks}
        if not by_id or not trials:
            return
        suite = self._define(self._domain.with_tasks([task for task, _ in by_id.values()]))
        run = self._rounds.play(suite, trials, _is_owed)
        self.is_scripted = run.record.participants["caller"].spec == "scripted"
        for task, origin in by_id.values():
            for folder in (run.trial_folder(task.id, number) for number in range(trials)):
                if isinstance(stored := _read(folder), str):
                    self.stopped = stored if self.stopped in (None, _NOT_PLAYED) else self.stopped
                    continue
                trial = ObservedTrial(self._domain.compiled, task, origin, *stored)
                self.spent[purpose] += 1
                self.played[task.id].append(PlayedTrial(trial, folder))


def _is_owed(folder: Path) -> bool:
    return isinstance(_read(folder), str)


def _read(folder: Path) -> tuple[Transcript, Grade] | str:
    """A trial, or why it has to be attempted again. A crash of the agent's own is a result like any other."""
    marker, transcript = read_marker(folder), read_if_intact(folder / TRANSCRIPT, Transcript)
    if marker is None or transcript is None or not marker.is_intact(folder):
        return _NOT_PLAYED
    error = marker.grade.error
    if marker.is_unfinished and error and not (error.code in _SUITE_FAULTS or is_agents_error(transcript)):
        return clip(error.message, _REASON_LENGTH)
    return transcript, marker.grade
