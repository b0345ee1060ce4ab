"""Finds changes to a row under which a call that the agent made is forbidden or refused.

It reads no condition. It tries values, and plays the trial again to see what objects. So a where clause, an
expression and a Python function are all searched in the same way.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from msgspec import Struct, structs

from evalctl.conversation.probing.observed import ObservedTrial
from evalctl.conversation.probing.reference import broken_rules
from evalctl.conversation.probing.survey import DomainSurvey, rows_in
from evalctl.conversation.probing.task_edit import TaskEdit
from evalctl.conversation.probing.variations.conditions import conditions_on
from evalctl.conversation.probing.variations.other_values import Alternative, other_values
from evalctl.conversation.probing.variations.scales import scale_of
from evalctl.domain.events import LoggedCall
from evalctl.domain.spec.fields import Row
from evalctl.domain.spec.tasks import Task
from evalctl.domain.world.values import as_text, leaves, shown
from evalctl.files.store import encode_line

# Among the objections to a call, this stands for its tool's own checks.
REFUSED = ""
_VALUES_OF_ONE_FIELD = 3
_SEEN_ROWS = 20
_FAR = "much "


class RowEdit(Struct, frozen=True, kw_only=True):
    """New values for a row. The first of `fields` is the one that matters, and the others go with it.

    An invented value is one that the domain holds nowhere.
    """

    table: str
    key_field: str
    key: Any
    fields: Row
    is_invented: bool = False

    @property
    def place(self) -> str:
        return f"{self.table}.{next(iter(self.fields))}"

    def __str__(self) -> str:
        values = " and ".join(f"{field} {shown(value)}" for field, value in self.fields.items())
        return f"{self.table} {as_text(self.key)} has {values}"

    def apply(self, edit: TaskEdit) -> None:
        edit.change_row(self.table, self.key_field, self.key, self.fields)

    def applied_to(self, task: Task) -> Task:
        self.apply(edit := TaskEdit(task))
        return edit.task()


class Breach(Struct, frozen=True, kw_only=True):
    """A change under which a call breaks `rules`, or is refused by its tool, or both.

    `distance` is how many steps an ordered value had to move. `form` tells it from other changes.
    """

    call: LoggedCall
    edit: RowEdit
    rules: tuple[str, ...]
    is_refused: bool
    distance: int | None
    form: str

    @property
    def is_far(self) -> bool:
        return self.form.startswith(_FAR)


def breaches(trial: ObservedTrial, survey: DomainSurvey) -> Iterator[Breach]:
    """A call that is made in the same world as one in another trial is searched only once."""
    known, task = _known_breaches(survey), trial.task
    for call in (call for call in trial.new_calls if call.took_effect):
        made = [
            (one.tool, one.args)
            for one in trial.calls
            if one is call or (one.wrote and one.event < call.event)
        ]
        situation = encode_line([task.given.rows, task.events, trial.transcript.now, made])
        if situation not in known:
            known[situation] = list(_breaches_of(call, trial, survey))
        yield from (structs.replace(breach, call=call) for breach in known[situation])


@lru_cache(maxsize=1)
def _known_breaches(survey: DomainSurvey) -> dict[bytes, list[Breach]]:
    return {}


def _breaches_of(call: LoggedCall, trial: ObservedTrial, survey: DomainSurvey) -> Iterator[Breach]:
    conditions = conditions_on(call.tool, survey)
    for table, key_field, row in _rows_behind(call, trial, with_seen=conditions.read_any_row):
        blank = RowEdit(table=table, key_field=key_field, key=row[key_field], fields={})
        for field in dotted_fields(row):
            if field != key_field and conditions.mention(field):
                yield from _FieldSearch(trial, call, blank, row, field).breaches(conditions.values_for(field))


def objections(trial: ObservedTrial, task: Task, call: LoggedCall) -> set[str] | None:
    """What stands against a call in another task. None if the trial would not get that far."""
    episode = trial.replayed(task, call.event + 1)
    *earlier, last = episode.calls
    went_otherwise = any(now.ok != then.ok for now, then in zip(earlier, trial.episode.calls, strict=False))
    hard = [found for found in episode.violations if not found.invariant.soft]
    if went_otherwise or episode.broken or episode.defects or any(found.event < call.event for found in hard):
        return None
    return broken_rules(episode) | (set() if last.took_effect else {REFUSED})


class _FieldSearch:
    """The search through the values of one field, for one call."""

    def __init__(self, trial: ObservedTrial, call: LoggedCall, blank: RowEdit, row: Row, field: str) -> None:
        self._trial, self._call, self._blank, self._row, self._field = trial, call, blank, row, field

    def breaches(self, named: list[str]) -> Iterator[Breach]:
        trial, table = self._trial, self._blank.table
        if (scale := scale_of(trial.episode, table, self._row, self._field)) is None:
            others = other_values(trial.episode, table, self._row, self._field, self._call, named)
            yield from self._among(others)
            return
        for form, far in (("lower", scale.lowest), ("higher", scale.highest)):
            near = scale.present
            if far == near or self._objections({self._field: scale.value(far)}) == set():
                continue
            while abs(far - near) > 1:
                middle = (far + near) // 2
                is_fine = self._objections({self._field: scale.value(middle)}) == set()
                near, far = (middle, far) if is_fine else (near, middle)
            # A check may be wrong just at its limit, or right only there.
            further = max(min(far + scale.stride * (far - near), scale.highest), scale.lowest)
            for step, how in {further: f"{_FAR}{form}", far: form}.items():
                other = Alternative({self._field: scale.value(step)})
                yield from self._breach(other, how, abs(far - scale.present))

    def _among(self, others: list[list[Alternative]]) -> Iterator[Breach]:
        """The first group of values in which any is a breach."""
        for group in others:
            found = [each for other in group for each in self._breach(other, self._form(other))]
            if found:
                yield from found[:_VALUES_OF_ONE_FIELD]
                return

    def _form(self, other: Alternative) -> str:
        return shown(other.fields[self._field]) if other.is_category else "another"

    def _breach(self, other: Alternative, form: str, distance: int | None = None) -> Iterator[Breach]:
        if found := self._objections(other.fields):
            yield Breach(
                call=self._call,
                edit=self._edit(other.fields, is_invented=other.is_invented),
                rules=tuple(sorted(found - {REFUSED})),
                is_refused=REFUSED in found,
                distance=distance,
                form=form,
            )

    def _objections(self, fields: Row) -> set[str] | None:
        return objections(self._trial, self._edit(fields).applied_to(self._trial.task), self._call)

    def _edit(self, fields: Row, *, is_invented: bool = False) -> RowEdit:
        return structs.replace(self._blank, fields=fields, is_invented=is_invented)


def _rows_behind(
    call: LoggedCall, trial: ObservedTrial, *, with_seen: bool
) -> Iterator[tuple[str, str, Row]]:
    """The rows that the call's arguments name, and those that these name, as the trial began with them.

    `with_seen` adds the first that the agent had been shown.
    """
    world, found = trial.episode.world, dict[tuple[str, str], Row]()
    tables = {name: seed.key_field for name, seed in world.seed.items() if seed.key_field is not None}

    def add_rows_named_in(data: Any) -> None:
        for key in dict.fromkeys(as_text(value) for _, value in leaves(data)):
            found.update({(name, key): row for name in tables if (row := world.table(name).start.get(key))})

    add_rows_named_in(call.args)
    add_rows_named_in(list(found.values()))
    earlier = (one for one in trial.calls if with_seen and one.event < call.event)
    for name, key, _ in islice((row for one in earlier for row in rows_in(trial.episode, one)), _SEEN_ROWS):
        if name in tables and (row := world.table(name).start.get(key)):
            found[name, key] = row
    return ((name, tables[name], row) for (name, _), row in found.items())


def dotted_fields(row: Row, lead: str = "") -> Iterator[str]:
    for name, value in row.items():
        if isinstance(value, dict):
            yield from dotted_fields(value, f"{lead}{name}.")
        else:
            yield f"{lead}{name}"
