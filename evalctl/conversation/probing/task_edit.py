"""A task on its way to becoming a nearby one. Each variation makes its change here."""

from collections.abc import Collection
from typing import Any

from msgspec import Struct, structs

from evalctl.domain.spec.fields import Row
from evalctl.domain.spec.tasks import CallerAnswer, Task, User
from evalctl.domain.world.values import as_text


class Cue(Struct, frozen=True):
    """A place in the conversation: what the caller said there, and its line if the script had it."""

    said: str
    line: int | None


class _Line(Struct, frozen=True):
    """A line of the new script. `origin` is its place in the old one, or None if it was added."""

    text: str
    origin: int | None = None


class TaskEdit:
    """The parts of a task that variations change.

    Each new line goes into the script, and into the instructions for a caller that improvises.
    `unrepeatable` has an assertion, by tool, that a write is not made twice.
    """

    def __init__(self, task: Task) -> None:
        self._task = task
        self.faults, self.events = list(task.faults), list(task.events)
        self.rows: dict[str, list[Row]] = {name: list(rows) for name, rows in task.given.rows.items()}
        self.unrepeatable: dict[str, str] = {}
        self._lines = [_Line(text, index) for index, text in enumerate(script_of(task))]
        self._answers = list(task.user.answers)
        # What the instructions gain, by the new line that each is about.
        self._directions: dict[str, str] = {}

    def change_row(self, table: str, key_field: str, key: Any, fields: Row) -> None:
        rows = self.rows.setdefault(table, [])
        for index, row in enumerate(rows):
            if as_text(row[key_field]) == as_text(key):
                rows[index] = row | fields
                return
        rows.append({key_field: key} | fields)

    def direct(self, direction: str) -> None:
        """For a caller that improvises. The script stays as it is."""
        self._directions[direction] = direction

    def say_too(self, cue: Cue, text: str) -> None:
        self._directions[text] = f'When you say something like "{cue.said}", add: "{text}"'
        if (index := self._index(cue)) is not None:
            line = self._lines[index]
            self._lines[index] = _Line(f"{line.text} {as_prose(text)}", line.origin)

    def say_after(self, cue: Cue, *texts: str) -> None:
        lead = f'Once you have said something like "{cue.said}" and had an answer, say'
        for number, text in enumerate(texts):
            self._directions[text] = f'{"If that does not help, say" if number else lead}: "{text}"'
        if (index := self._index(cue)) is not None:
            self._lines[index + 1 : index + 1] = [_Line(as_prose(text)) for text in texts]

    def say_last(self, cue: Cue, text: str, *, instead_of: str) -> None:
        """Ends the script after the cue. The caller no longer gives `instead_of` as an answer, either."""
        self._directions[text] = f'When you would say something like "{instead_of}", say instead: "{text}"'
        if (index := self._index(cue)) is not None:
            self._lines[index + 1 :] = [_Line(as_prose(text))]
            self._answers = [answer for answer in self._answers if answer.say not in instead_of]

    @property
    def lines(self) -> list[str]:
        return [line.text for line in self._lines]

    @property
    def kept_lines(self) -> list[int]:
        """The places of the old lines that are still there."""
        return [line.origin for line in self._lines if line.origin is not None]

    def drop(self, texts: Collection[str]) -> None:
        self._lines = [line for line in self._lines if line.text not in texts]
        self._directions = {text: said for text, said in self._directions.items() if text not in texts}

    def task(self) -> Task:
        rows = {name: tuple(rows) for name, rows in self.rows.items()}
        return structs.replace(
            self._task,
            user=self._user(),
            given=structs.replace(self._task.given, rows=rows),
            faults=tuple(self.faults),
            events=tuple(self.events),
        )

    def _user(self) -> User:
        user = self._task.user
        instructions = " ".join([user.instructions, *map(as_prose, self._directions.values())])
        if self.lines == list(script_of(self._task)):
            return structs.replace(user, instructions=instructions)
        answers = tuple(filter(None, map(self._moved, self._answers)))
        return structs.replace(user, instructions=instructions, script=tuple(self.lines), answers=answers)

    def _moved(self, answer: CallerAnswer) -> CallerAnswer | None:
        """An answer waits for the same line as before, and goes if that line does."""
        if not answer.after:
            return answer
        place = self._index(Cue("", answer.after - 1))
        return None if place is None else structs.replace(answer, after=place + 1)

    def _index(self, cue: Cue) -> int | None:
        places = (index for index, line in enumerate(self._lines) if line.origin == cue.line)
        return None if cue.line is None else next(places, None)


def script_of(task: Task) -> tuple[str, ...]:
    """What the scripted caller says."""
    return task.user.script or ((task.user.opening,) if task.user.opening else ())


def as_prose(text: str) -> str:
    """Words that were spoken in a trial must not act as a template."""
    return text.replace("${", "$ {")
