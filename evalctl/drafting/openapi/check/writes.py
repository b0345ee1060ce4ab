"""Tries the tools that write, and reads back what they wrote."""

from collections.abc import Iterator, Sequence
from typing import Any

from evalctl.domain.spec.fields import Row
from evalctl.domain.world.values import MISSING, as_text, equal, is_absent, shown
from evalctl.drafting.openapi.check.calls import ToolCalls
from evalctl.drafting.openapi.check.client import ApiRequest, CheckFailed
from evalctl.drafting.openapi.check.requests import typed_for
from evalctl.drafting.openapi.credentials import is_surely_credential
from evalctl.drafting.openapi.shapes import ApiShape
from evalctl.drafting.openapi.spec import as_list, as_map

_EXAMPLE, _MADE = "The spec's example", "A request that fits the schema"


class WriteCheck:
    """Tries one tool that writes. `readers` are the tools, sound themselves, that show its table."""

    def __init__(self, calls: ToolCalls, readers: Sequence[ToolCalls]) -> None:
        self._calls, self._readers, self._tool = calls, readers, calls.tool
        self._table, self._shapes = calls.tool.parts.table, calls.tool.parts.shapes

    def create(self) -> None:
        requests = self._calls.requests
        tried = [(_EXAMPLE, each) for each in requests.examples()]
        for what, request in [*tried, (_MADE, requests.made("all")), (_MADE, requests.made("least"))]:
            self._calls.client.restart()
            before, request = self._calls.stored(), self._with_new_keys(request)
            answered = self._calls.rows_in(self._calls.succeed(request, what))
            added = [row for key, row in self._calls.stored().items() if key not in before]
            if len(added) != len(sent := self._sent_rows(request)):
                raise CheckFailed(
                    f"{what} adds {len(added)} rows to {self._table.name}, and not {len(sent)}."
                )
            for fields, row in zip(sent, added, strict=True):
                self._require_held(fields, self._read_back(row), "reads back as")
            for fields, row in zip(sent, answered, strict=False):
                self._require_held(
                    {f: value for f, value in fields.items() if f in row}, row, "is answered with"
                )

    def update(self) -> None:
        """The last request sends a part of each object that the one before it filled."""
        calls = self._calls
        calls.client.restart()
        key = as_text(calls.first_row()[self._table.key])
        for request in calls.requests.examples(calls.stored()[key]):
            self._change(key, request, _EXAMPLE)
            calls.client.restart()
        self._change(key, calls.requests.made("all", calls.stored()[key]), _MADE)
        self._change(key, calls.requests.made("one", calls.stored()[key]), _MADE)
        if self._tool.route.kind == "update":
            calls.refuse_unknown_row(calls.stored()[key])

    def delete(self) -> None:
        row = self._calls.first_row()
        request, others = self._calls.requests.made(row=row), len(self._calls.stored()) - 1
        self._calls.succeed(request, "A request for a row that exists")
        if len(self._calls.stored()) != others or any(each.read(row) for each in self._readers_of(row)[:1]):
            raise CheckFailed("The row is still there after it was deleted.")
        if self._tool.parts.tables.naming_field(self._tool.route) == self._table.key:
            self._calls.find_nothing(request, "Deleting the row again")

    def _change(self, key: str, request: ApiRequest, what: str) -> None:
        before = self._calls.stored()
        self._calls.succeed(request, what)
        if self._calls.stored().keys() != before.keys():
            raise CheckFailed(f"{what} adds or removes a row, where it should change one.")
        after = self._read_back(self._calls.stored()[key])
        for sent in self._sent_rows(request)[-1:]:
            sent.pop(self._table.key, None)
            self._require_held(sent, after, "reads back as")
        kept, is_deep = before[key], self._tool.route.operation.method != "put"
        for item in self._items(request):
            kept = _without(kept, {self._table.field(name) or name: item[name] for name in item}, is_deep)
        for field, _, found in self._differences(kept, after, ApiShape()):
            raise CheckFailed(f"{field} was left out of a request, and became {shown(found)}.")

    def _with_new_keys(self, request: ApiRequest) -> ApiRequest:
        """An example may give a key that a starting row has, or one key for every row of a batch."""
        argument = self._calls.requests.naming_arguments().get(self._table.key)
        if argument is None or not request.value_of(argument):
            return request
        if not self._tool.route.is_batch:
            return request.having(argument, typed_for(argument, self._calls.unused_key()))
        for number, item in enumerate(self._items(request)):
            item[argument.sent_as[-1]] = typed_for(argument, self._calls.unused_key(number))
        return request

    def _items(self, request: ApiRequest) -> list[Row]:
        """The objects in a request that each stand for a row."""
        holder = self._tool.route.holder
        if holder is None:
            return [request.query | as_map(request.body)]
        sent = request.body if holder.place == "whole" else as_map(request.body).get(holder.name)
        return list(map(as_map, as_list(sent))) if self._tool.route.is_batch else [as_map(sent)]

    def _sent_rows(self, request: ApiRequest) -> list[Row]:
        """What a request sends for each row, of the fields that the API's rows have."""
        route, table = self._tool.route, self._table
        shape = route.holder.shape if route.holder else route.operation.body
        shape = self._shapes.of(shape.items) if route.is_batch else shape
        rows = []
        for item in self._items(request):
            fields = {name: table.field(name) if table.row.fields else name for name in item}
            scope = {link.field for link in self._tool.parts.tables.links(route)}
            sent = {f: item[n] for n, f in fields.items() if f and f not in scope and self._is_kept(shape, n)}
            rows.append(sent)
        return rows

    def _is_kept(self, shape: ApiShape, name: str) -> bool:
        field, route = self._shapes.field(shape, name), self._tool.route
        is_dropped = name in route.operation.ignored and shape is route.operation.body
        is_key = (
            route.key_input is not None and name == route.key_input.name and shape is route.operation.body
        )
        if self._tool.write and name in self._tool.write.unstored:
            return False
        return not (field.read_only or field.write_only or is_surely_credential(name) or is_dropped or is_key)

    def _readers_of(self, row: Row) -> list[ToolCalls]:
        """Those that can name the row, a get first."""
        able = [each for each in self._readers if all(row.get(f) for f in each.requests.naming_arguments())]
        return sorted(
            able, key=lambda each: (each.tool.route.kind != "get", len(each.requests.naming_arguments()))
        )

    def _read_back(self, row: Row) -> Row:
        """Through the API if it has a way, and otherwise from the table."""
        for reader in self._readers_of(row)[:1]:
            try:
                found = reader.read(row)
            except CheckFailed as failure:
                raise CheckFailed(f"What it wrote cannot be read back. {failure}") from None
            if found is None:
                raise CheckFailed(f"{reader.tool.name} does not find the row that it wrote.")
            return found
        return row

    def _require_held(self, sent: Row, row: Row, verb: str) -> None:
        for field, value, found in self._differences(sent, row, self._table.row):
            raise CheckFailed(f"{field} is sent as {shown(value)}, and {verb} {shown(found)}.")

    def _differences(
        self, wanted: Any, found: Any, shape: ApiShape, at: str = ""
    ) -> Iterator[tuple[str, Any, Any]]:
        """Where `found` lacks what `wanted` has. A blank counts as left out."""
        if isinstance(wanted, dict):
            for name, item in wanted.items():
                field = self._shapes.field(shape, name)
                if not (field.read_only or is_surely_credential(name)):
                    yield from self._differences(
                        item, as_map(found).get(name, MISSING), field, f"{at}.{name}"
                    )
        elif isinstance(wanted, list) and isinstance(found, list) and len(wanted) == len(found):
            for index, pair in enumerate(zip(wanted, found, strict=True)):
                yield from self._differences(*pair, self._shapes.of(shape.items), f"{at}.{index}")
        elif not (is_absent(wanted) or wanted in ("", []) or equal(wanted, found)):
            yield at[1:], wanted, found


def _without(row: Row, sent: Row, is_deep: bool) -> Row:
    """What a request must leave as it is."""
    kept = {field: value for field, value in row.items() if field not in sent}
    for field in (field for field in sent if is_deep and field in row):
        if isinstance(row[field], dict) and isinstance(sent[field], dict):
            kept[field] = _without(row[field], sent[field], is_deep)
    return kept
