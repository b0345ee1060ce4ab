"""`verdicts.json`: every answer that a judge gave on one trial, keyed by what was judged."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec import Struct, structs

from evalctl.conversation.judging.answers import JudgeAnswer
from evalctl.conversation.judging.prompt import as_shown
from evalctl.domain.events import Event
from evalctl.files.hashing import hash_value
from evalctl.files.store import read_if_intact, write_json
from evalctl.runs.record import Participant
from evalctl.scores.trial import Criterion, Judgment

# The marker holds no hash of this file, so neither adding to it nor losing it can cost the trial.
VERDICTS = "verdicts.json"

_NOTHING_SAID = JudgeAnswer("not_applicable", "The conversation is empty.")


class StoredAnswer(Struct, frozen=True, kw_only=True):
    """One answer of a judge. Only `key` finds it again: `judge` and `criterion` are for a person to read."""

    key: str
    judge: str
    criterion: str
    answer: JudgeAnswer


class TrialVerdicts:
    """One conversation, and the answers that one judge has given on it.

    A key covers the judge's model, the agent's instructions, the events and the criterion's text. So a
    criterion that is renamed, or made a gate, keeps its verdict.
    """

    def __init__(self, agents_prompt: str, events: Sequence[Event], judge: Participant, folder: Path) -> None:
        self.agents_prompt, self.events = agents_prompt, events
        self._judge, self._stored = judge.spec, _read(folder)
        self._subject = hash_value([judge.spec, judge.model, agents_prompt, list(map(as_shown, events))])

    def borrow(self, folders: Iterable[Path], criteria: Sequence[Criterion]) -> bool:
        """Take up the verdicts that other copies of the trial have, and this one lacks. False if none do."""
        before = len(self._stored)
        for folder in folders:
            wanted = set(map(self._key, self.undecided(criteria)))
            found = (each for each in (_read(folder) if wanted else ()) if each.answer.verdict != "error")
            self._stored += [each for each in found if each.key in wanted]
        return len(self._stored) > before

    def undecided(self, criteria: Sequence[Criterion]) -> list[Criterion]:
        """One for each text that has no verdict, those that the judge has failed on least coming first."""
        lacking = {each.criterion: each for each in criteria if not self.judgment(each).is_decided}
        return sorted(lacking.values(), key=lambda each: len(self._answers(each)))

    def judgment(self, criterion: Criterion) -> Judgment:
        answers = self._answers(criterion)
        if not answers:
            return Judgment(*structs.astuple(criterion), verdict="missing")
        last = answers[-1]
        return Judgment(
            *structs.astuple(criterion),
            verdict=last.verdict,
            reason=last.reason,
            quote=last.quote,
            event=last.event,
            earlier_errors=len(answers) - 1,
        )

    def add(self, criterion: Criterion, answer: JudgeAnswer) -> None:
        key = self._key(criterion)
        self._stored.append(
            StoredAnswer(key=key, judge=self._judge, criterion=criterion.criterion, answer=answer)
        )

    def save(self, folder: Path) -> Path:
        write_json(folder / VERDICTS, self._stored)
        return folder / VERDICTS

    def _answers(self, criterion: Criterion) -> list[JudgeAnswer]:
        key = self._key(criterion)
        return [each.answer for each in self._stored if each.key == key] if self.events else [_NOTHING_SAID]

    def _key(self, criterion: Criterion) -> str:
        """Spacing is left out, so that wrapping a criterion's lines anew costs nothing."""
        return hash_value([self._subject, criterion.criterion.split()])


def copy_verdicts(source: Path, folder: Path) -> None:
    if stored := _read(source):
        write_json(folder / VERDICTS, stored)


def _read(folder: Path) -> list[StoredAnswer]:
    """A damaged file holds no verdict, so each is asked for again."""
    return read_if_intact(folder / VERDICTS, list[StoredAnswer]) or []
