"""What a domain's names refer to."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Generic, TypeVar

from evalctl.contract.suggest import suggestion
from evalctl.domain.spec.fields import Row
from evalctl.domain.spec.tools import EXPR, Param, Tool
from evalctl.domain.tools.input_schema import params_of
from evalctl.domain.tools.python_tools import PythonTool
from evalctl.domain.validation.outline import Outline, written_names, written_tables
from evalctl.domain.validation.place import Place
from evalctl.domain.world.clock import SOME_TIME, parse_time
from evalctl.domain.world.ordering import Notation, classify, comparable, is_blank
from evalctl.domain.world.seed import SeedTable
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import is_index, lookup, shown

T = TypeVar("T")

ANY_CLOCK = Scope(parse_time(SOME_TIME))


class Catalog(Generic[T]):
    """The things of one kind. `written` names the faulty ones too, and is None if they cannot be listed."""

    def __init__(self, noun: str, usable: Mapping[str, T], written: list[str] | None) -> None:
        self.noun, self.usable, self.written = noun, usable, written

    @property
    def all_usable(self) -> bool:
        return self.written is not None and len(self.written) == len(self.usable)

    def find(self, at: Place, name: str) -> T | None:
        """A thing that is itself at fault gives None, and no second error."""
        if name not in self.usable and self.written is not None and name not in self.written:
            advice = suggestion(name, self.written) or " Correct the name, or add one."
            at.error(f'There is no {self.noun} "{name}".{advice}')
        return self.usable.get(name)


class Names:
    """The tables, tools and personas that a domain defines, and the fields that its rows have."""

    def __init__(
        self, root: Place, outline: Outline, seed: Mapping[str, SeedTable], code: Mapping[str, PythonTool]
    ) -> None:
        self.outline, self.code = outline, code
        tables = written_tables(root.source.value)
        self.tables = Catalog("table", seed, None if tables is None else list(tables))
        tools = {tool.name: tool for tool in outline.tools.values()}
        self.tools = Catalog("tool", tools, _listing(root, "tools", "name") or None)
        # Nothing is checked against a persona, so only its name is needed.
        self.personas = Catalog[None]("persona", {}, _listing(root, "personas", "id"))
        self._fields: dict[str, set[str]] = {}
        self._samples: dict[tuple[str, str], list[Any]] = {}

    def written_rows(self, table: str) -> Iterator[Row]:
        """What tools and events put into a table, with templates."""
        tasks = self.outline.tasks.values()
        ops = (op for tool in self.tools.usable.values() for op in tool.ops if op.written_table == table)
        events = (event for task in tasks for event in task.events if event.table == table)
        yield from (row for op in ops for row in (op.values or op.set, op.or_create) if row)
        yield from (event.values or event.set or {} for event in events)

    def starting_rows(self, table: SeedTable) -> Iterator[Row]:
        yield from table.rows.values()
        for task in self.outline.tasks.values():
            yield from task.given.rows.get(table.name, ())

    def may_gain(self, table: SeedTable, field: str) -> bool:
        """Whether a tool or an event may write the field. Python code is taken to, if it names it."""
        if not self.tools.all_usable or _starts(field) & self._words_in_code:
            return True
        written = (name for row in self.written_rows(table.name) for name in row)
        return any(name == EXPR or _starts(field) & _starts(name) for name in written)

    @cached_property
    def _words_in_code(self) -> set[str]:
        programs = {content for code in self.code.values() for content in code.sources.values()}
        words = {word for text in programs for word in re.findall(r"[\w-]+", text.decode(errors="replace"))}
        return words.union(*(params_of(tool) for tool in self.tools.usable.values() if tool.python))

    def check_field(self, at: Place, table: SeedTable | None, field: str) -> None:
        if table is None or field == table.key_field:
            return
        if table.name not in self._fields:
            rows = (*self.starting_rows(table), *self.written_rows(table.name))
            self._fields[table.name] = {name for row in rows for name in row}
        known = self._fields[table.name]
        if known and not _starts(field) & known and not self.may_gain(table, field):
            advice = suggestion(field, sorted(known))
            at.warn(f'No row of {table.name} has "{field}", and nothing writes it.{advice}')

    def check_order(self, at: Place, table: SeedTable | None, field: str, bound: Any = None) -> None:
        """Warn if the field holds a date that is not ISO, or a value that has no order with `bound`."""
        if table is None:
            return
        for value in self._one_of_each_notation(table, field):
            is_other_date = classify(value)[0] == "other_date"
            if is_other_date or (bound is not None and comparable(value, bound) is None):
                file = self.outline.tables[table.name].rows_file
                holds = f"{table.name}.{field} holds {shown(value)}{f' in {file}' if file else ''}"
                if is_other_date or classify(bound)[0] == "iso_date":
                    at.warn(f"{holds}, which cannot be compared as a date. Write dates as 2026-01-30.")
                elif classify(bound)[0] == "number":
                    at.warn(f"{holds}, which cannot be compared with a number. Write one, or leave it empty.")
                return

    def _one_of_each_notation(self, table: SeedTable, field: str) -> list[Any]:
        if (table.name, field) not in self._samples:
            found: dict[Notation, Any] = {}
            for row in self.starting_rows(table):
                if not is_blank(value := ANY_CLOCK.value(lookup(row, field))):
                    found.setdefault(classify(value)[0], value)
            self._samples[table.name, field] = list(found.values())
        return self._samples[table.name, field]


def _listing(root: Place, section: str, field: str) -> list[str] | None:
    if section in root.source.unread or not isinstance(root.source.value.get(section, []), list):
        return None
    return [name for _, name in written_names(root, section, field)]


def _starts(field: str) -> set[str]:
    return {field, field.partition(".")[0]}


def find_param(params: Mapping[str, Param], path: str) -> Param | str | None:
    """The param that a dotted name leads to, None if it leads into free-form data, or else advice."""
    name, dot, rest = (path, "", "") if path in params else path.partition(".")
    if name not in params:
        return suggestion(name, params)
    param = params[name]
    while dot and param.type == "array":
        step, dot, rest = rest.partition(".")
        if not is_index(step):
            return f" {name} is an array, so a number must follow it, as in {name}.0."
        if param.items is None:
            return None
        param = param.items
    if not dot:
        return param
    if param.type != "object":
        return f" {name} is of type {param.type}, so it has no fields."
    return None if param.properties is None else find_param(param.properties, rest)


def check_argument(at: Place, tool: Tool | None, name: str, *, only_warn: bool = False) -> Param | None:
    found = None if tool is None else find_param(params_of(tool), name)
    if tool is not None and isinstance(found, str):
        (at.warn if only_warn else at.error)(f'{tool.name} has no argument "{name}".{found}')
    return found if isinstance(found, Param) else None
