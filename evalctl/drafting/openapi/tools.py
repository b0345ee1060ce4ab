"""One operation as a tool: its checks, its ops, and a note for each guess."""

from collections.abc import Callable
from typing import Any

from msgspec import UNSET

from evalctl.drafting.edit import Trusted
from evalctl.drafting.openapi.bodies import response_wrapper
from evalctl.drafting.openapi.filters import Filters
from evalctl.drafting.openapi.names import ID_WORDS, words
from evalctl.drafting.openapi.params import Argument, Arguments
from evalctl.drafting.openapi.prose import listing, plain
from evalctl.drafting.openapi.routes import ApiRoute, is_wrapper, noun_of
from evalctl.drafting.openapi.rows import bounded, sample
from evalctl.drafting.openapi.shapes import ApiShapes
from evalctl.drafting.openapi.spec import Map
from evalctl.drafting.openapi.tables import ONLY_ROW, ApiTable, ApiTables

_DESCRIPTION = 400
_UPDATES = {"update", "updates", "edit", "modify", "change", "replace"}
_STATES = (("status",), ("state",))


class ToolDraft:
    """The tool that one operation becomes.

    `log` names the table that records the calls whose effect the spec does not give.
    """

    def __init__(self, name: str, route: ApiRoute, tables: ApiTables, shapes: ApiShapes, log: str) -> None:
        self.name, self.route = name, route
        self._tables, self._shapes, self._log = tables, shapes, log
        self._arguments = Arguments(route.operation, shapes, defaults=route.kind != "update")
        self._sent = [each for each in self._arguments.all if each.input.place not in ("path", "header")]
        self.notes = list(self._arguments.notes)
        self.checks: list[Map] = []
        kinds: dict[str, Callable[[], list[Map]]] = {
            "get": self._get,
            "list": self._list,
            "create": self._create,
            "update": self._update,
            "delete": self._delete,
            "action": self._action,
            "lookup": self._lookup,
        }
        for param, parent in tables.parents(route):
            op_finds_row = parent is tables.by_home.get(route.home) and route.kind not in ("action", "lookup")
            if parent is not None and not op_finds_row:
                self._require(parent, self._arguments.from_path(param))
        self.ops = kinds[route.kind]()

    def written(self) -> Map:
        operation = self.route.operation
        summary, more = plain(operation.summary, _DESCRIPTION), plain(operation.description, _DESCRIPTION)
        if summary and more and not more.startswith(summary.rstrip(".")):
            more = plain(f"{summary.rstrip('.')}. {more}", _DESCRIPTION)
        # An answer that is the spec's own example has its wrapper already.
        wrapper = None if "respond" in self.ops[-1] else response_wrapper(self.route, self._shapes)
        tool = {
            "name": self.name,
            "description": more or summary or operation.route,
            "review": "pending" if self.notes else None,
            "http": {"method": operation.method.upper(), "path": operation.path}
            | ({"response": wrapper} if wrapper else {}),
            "status": None if operation.status == 200 else operation.status,
            "params": {each.name: each.param for each in self._arguments.all},
            "checks": self.checks,
            "ops": self.ops,
            "returns": len(self.ops) - 1,
        }
        return {key: value for key, value in tool.items() if value}

    @property
    def _table(self) -> ApiTable:
        return self._tables.by_home[self.route.home]

    def _get(self) -> list[Map]:
        if ignored := [each.name for each in self._sent if each.input.required]:
            self.notes.append(
                f"The row is found by its key alone, whatever is passed for {listing(ignored)}."
            )
        return [{"get": self._table.name, "key": self._row_key()}]

    def _delete(self) -> list[Map]:
        operation = self.route.operation
        for verb in (*words(operation.id)[:1], *words(operation.summary)[:1]):
            for field, state in self._state_after(self._table, verb).items():
                self.notes.append(f"This removes the row. If the API sets {field} to {state}, use `update`.")
        return [{"delete": self._table.name, "key": self._row_key()}]

    def _list(self) -> list[Map]:
        table, route = self._table, self.route
        filters = Filters(table, self._shapes, self._sent, self._scope())
        self.notes += filters.notes
        where = filters.operands.get("where", {})
        if route.noun != noun_of(table.home) or route.operation.method != "get":
            self.notes.append(f"This is taken for a search of {table.name}. Check which rows it gives.")
        field, states = self._states(table)
        named = [state for state in states if state.lower() in words(route.operation.summary)]
        if len(named) == 1 and field not in where:
            self.notes.append(
                f'The summary says "{named[0]}". If only such rows are listed, add that to `where`.'
            )
        return [{"list": table.name} | filters.operands]

    def _create(self) -> list[Map]:
        table = self._table
        values = self._values(table) | self._scope()
        unset = {name: self._shapes.field(table.row, name) for name in table.row.fields if name not in values}
        values |= {
            name: bounded(field.default) for name, field in unset.items() if field.default is not UNSET
        }
        missed = [name for name in unset if name in table.row.required or words(name) in _STATES]
        if missed := [name for name in missed if name not in values and name != table.key]:
            self.notes.append(
                f"The API's answer also has {listing(missed)}. Add to `values` what a new row gets."
            )
        if table.key not in (*table.row.fields, *values) and all(r.kind == "create" for r in table.routes):
            self.notes.append(f"This is taken to add a row to {table.name}, though no key comes back.")
        return [{"create": table.name, "values": values}]

    def _update(self) -> list[Map]:
        table, operation = self._table, self.route.operation
        key, values = self._row_key(), self._values(table)
        changes = {field: value for field, value in values.items() if field != table.key}
        if not changes:
            self.notes.append("The spec names nothing that this changes. Put that in `set`.")
        verbs = {*words(operation.id), *words(operation.summary)[:1]}
        can_create = operation.method == "post" or not any(route.kind == "create" for route in table.routes)
        if operation.method != "patch" and can_create and not verbs & _UPDATES:
            self.notes.append("This is taken to change a row that exists. The API may create one instead.")
        return [{"update": table.name, "key": key, "set": changes}]

    def _action(self) -> list[Map]:
        """The call is recorded, so that a task can expect it. What else it does is a guess."""
        self._require_references(None)
        sent = {each.name: each.template for each in self._arguments.all if not each.input.shape.write_only}
        ops: list[Map] = [{"create": self._log, "values": {"tool": self.name, "args": sent}}]
        table, key = self._subject()
        changes = self._changes(table) if table else {}
        if table and changes:
            ops.append({"update": table.name, "key": key, "set": changes})
        guess = f", and sets {listing(list(changes))} in {table.name}" if table and changes else ""
        self.notes.append(
            f"The spec does not say what this action changes. The draft records the call in the table "
            f"{self._log}{guess}. Write the ops for what it really does."
        )
        row = self.route.response.row
        if table and row.origin is not None and row.origin == table.row.origin:
            return ops if changes else [*ops, {"get": table.name, "key": key}]
        return [*ops, {"respond": self._answer()}]

    def _lookup(self) -> list[Map]:
        self.notes.append("No table holds this answer, so the draft always gives the same one. Check it.")
        return [{"respond": self._answer()}]

    def _answer(self) -> Any:
        operation = self.route.operation
        example = next(iter(operation.examples), None) or sample(self._shapes, operation.result, "answer")
        return {"ok": True} if operation.result.type is None and not operation.examples else bounded(example)

    def _subject(self) -> tuple[ApiTable | None, Trusted | None]:
        """The row that an action is on: the one in its path, or one whose key it sends to a collection."""
        table, key = self._tables.by_home.get(self.route.home), None
        if table is not None and not table.is_single:
            if sent := next((each for each in self._sent if table.field(each.input.name) == table.key), None):
                self._take_any_key(table, sent)
                key = sent.template
        elif self.route.params:
            param, table = list(self._tables.parents(self.route))[-1]
            key = self._arguments.from_path(param).template
        return (table, key) if key else (None, None)

    def _changes(self, table: ApiTable) -> Map:
        """A PUT or a PATCH also sets the fields that it names."""
        changes = self._state_after(table, self.route.noun[0])
        for each in self._sent if self.route.operation.method in ("put", "patch") else ():
            name = table.field(self.route.noun[-1] if each.input.place == "whole" else each.input.name)
            if name not in (None, table.key) and not each.input.shape.write_only:
                each.param.pop("default", None)
                changes[name] = each.template
        return changes

    def _state_after(self, table: ApiTable, verb: str) -> Map:
        """`cancel` leads to a status such as `cancelled`."""
        field, states = self._states(table)
        stem = verb.rstrip("ey")
        reached = [each for each in states if each.lower().startswith(stem) and each.lower().endswith("ed")]
        return {field: reached[0]} if len(reached) == 1 and len(stem) > 2 else {}

    def _states(self, table: ApiTable) -> tuple[str, list[str]]:
        field = next((name for name in table.row.fields if words(name)[-1:] in _STATES), "")
        return field, [state for state in self._shapes.field(table.row, field).enum if isinstance(state, str)]

    def _scope(self) -> Map:
        links = self._tables.links(self.route)
        return {link.field: self._arguments.from_path(link.param).template for link in links}

    def _row_key(self) -> Any:
        """Also checks that the row belongs to the parents in the path."""
        table, scope = self._table, self._scope()
        if not scope:
            return ONLY_ROW
        argument = self._arguments.from_path(self.route.params[-1][1])
        key = scope.pop(table.key)
        self._take_any_key(table, argument)
        if scope:
            self._require(table, argument, scope)
        return key

    def _values(self, table: ApiTable) -> Map:
        self._require_references(table)
        values: Map = {}
        for each in self._sent:
            name, inner = each.input.name, each.param.get("properties")
            if each.input.shape.write_only:
                self.notes.append(
                    f"{each.name} is write-only, so it is not stored. Add a check if it must match."
                )
            elif (
                inner and is_wrapper(name, table.noun) and table.field(name) is None and len(self._sent) == 1
            ):
                values |= {table.field(field) or field: Trusted(f"${each.name}.{field}") for field in inner}
            else:
                field = table.field(name) or name
                values[each.name if field in values or not field else field] = each.template
            if each.input.place == "whole":
                self.notes.append(
                    f"The body has no named fields, so one row holds all of it in `{each.name}`."
                )
        return values

    def _require_references(self, own: ApiTable | None) -> None:
        for each, in_list in (part for argument in self._sent for part in argument.parts()):
            is_scalar = not in_list and each.param["type"] in ("string", "integer", "number")
            table = self._tables.named_by(each.input.name, own) if is_scalar else None
            # Inside an object, a key that does not name its table may be that object's own.
            if table and ("." not in each.name or words(each.input.name)[: len(table.noun)] == table.noun):
                self._require(table, each)
            elif (table := self._tables.hinted_by(each.input.name)) and table is not own:
                self.notes.append(
                    f"{each.name} may refer to {table.name}. Nothing checks that such a row exists."
                )

    def _require(self, table: ApiTable, argument: Argument, where: Map | None = None) -> None:
        self._take_any_key(table, argument)
        noun = " ".join(word for word in table.noun if word not in ID_WORDS).capitalize() or "Row"
        check = {"table": table.name, "key": argument.template, "where": where}
        check["error"] = Trusted(f"{noun} ${{{argument.name}}} was not found.")
        self.checks.append({key: value for key, value in check.items() if value})

    def _take_any_key(self, table: ApiTable, argument: Argument) -> None:
        """A new row's key is text, such as `orders-3`, even where the API's keys are numbers."""
        is_number = argument.param["type"] in ("integer", "number") and "enum" not in argument.param
        if is_number and any(route.kind == "create" for route in table.routes):
            argument.param["type"] = "string"
