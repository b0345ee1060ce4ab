"""The types and spellings that a domain uses, so that a drafted value can be made to fit its place."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from msgspec import Struct

from evalctl.contract.suggest import suggestion
from evalctl.domain.load import Domain
from evalctl.domain.spec.tools import Param, Tool
from evalctl.domain.tools.input_schema import params_of
from evalctl.domain.validation.names import find_param
from evalctl.domain.world.values import lookup
from evalctl.drafting.drafter.item_validation import ItemRejected

_TYPES = {str: "string", int: "number", float: "number", bool: "boolean", dict: "object", list: "array"}


class ValueSlot(Struct, frozen=True):
    """Where a value goes. `spellings` are the texts that are allowed there, or that rows hold."""

    param: Param | None = None
    spellings: tuple[Any, ...] = ()

    @classmethod
    def of(cls, param: Param | None) -> "ValueSlot":
        return cls(param, (param and param.enum) or ())

    def respelled(self, text: str) -> str:
        """The one spelling that differs from this only in case, spaces, dashes or underscores."""
        if text in self.spellings:
            return text
        bare = _bare(text)
        close = {each for each in self.spellings if isinstance(each, str) and _bare(each) == bare}
        return close.pop() if len(close) == 1 else text


class Vocabulary:
    """A look-up of a domain's tools, tables and fields. It raises ItemRejected for an unknown name."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.column = cache(self._column)

    def tool(self, name: str) -> Tool:
        tools = self.domain.compiled.tools
        if name not in tools:
            raise ItemRejected(f'There is no tool "{name}".{suggestion(name, tools)}')
        return tools[name].spec

    def key_field(self, table: str) -> str | None:
        seed = self.domain.compiled.seed
        if table not in seed:
            raise ItemRejected(f'There is no table "{table}".{suggestion(table, seed)}')
        return seed[table].key_field

    def argument(self, tool: str, name: str) -> ValueSlot:
        spec = self.tool(tool)
        if isinstance(found := find_param(params_of(spec), name), str):
            raise ItemRejected(f'{tool} has no argument "{name}".{found}')
        written = lookup((spec.input_schema or {}).get("properties"), f"{name}.enum")
        return ValueSlot(found, tuple(written)) if isinstance(written, list) else ValueSlot.of(found)

    def _column(self, table: str, field: str) -> ValueSlot:
        """From the seed's rows, and from what tools write to the field or look for in it."""
        self.key_field(table)
        values = [lookup(row, field) for row in self.domain.compiled.seed[table].rows.values()]
        params: list[Param] = []
        for tool, written in self._uses(table, field):
            if not (isinstance(written, str) and written.startswith("$")):
                values += [] if isinstance(written, dict) else [written]
            elif isinstance(param := find_param(params_of(tool), written[1:]), Param):
                params.append(param)
        kinds: set[Any] = {_TYPES[type(value)] for value in values if type(value) in _TYPES}
        params += [Param(kinds.pop())] if len(kinds) == 1 else []
        spellings = [*(value for param in params for value in param.enum or ()), *values]
        texts = dict.fromkeys(each for each in spellings if isinstance(each, str))
        return ValueSlot(next(iter(params), None), tuple(texts))

    def _uses(self, table: str, field: str) -> Iterator[tuple[Tool, Any]]:
        is_key = field == self.key_field(table)
        for tool in self.domain.spec.tools:
            places = [(op.key, op.values or op.set or op.where) for op in tool.ops if op.table == table]
            places += [(check.key, check.where) for check in tool.checks if check.table == table]
            for key, fields in places:
                yield tool, key if is_key and key is not None else lookup(fields, field)


def _bare(text: str) -> str:
    return re.sub(r"[\s_\u2010-\u2015-]", "", text).casefold()
