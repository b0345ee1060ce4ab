"""What the builders of one tool's ops share: its arguments, its checks and its notes."""

from typing import Any

from evalctl.domain.spec.domain import NUMBER
from evalctl.drafting.edit import Trusted
from evalctl.drafting.openapi.names import ID_WORDS, legal_name, words
from evalctl.drafting.openapi.prose import listing
from evalctl.drafting.openapi.routes import ApiRoute
from evalctl.drafting.openapi.shapes import ApiShapes
from evalctl.drafting.openapi.spec import Map
from evalctl.drafting.openapi.tools.params import Argument, Arguments, computed
from evalctl.drafting.openapi.world.keys import TableKeys
from evalctl.drafting.openapi.world.tables import ONLY_ROW, ApiTable, ApiTables

STATES = (("status",), ("state",))
_LONGEST_TEST = 8000


class ToolParts:
    """A tool in the making. `sent` are its arguments in the query and the body.

    `used` names the arguments that a check or an op reads. `references` are those that must name a row.
    """

    def __init__(self, route: ApiRoute, tables: ApiTables, keys: TableKeys, shapes: ApiShapes) -> None:
        self.route, self.tables, self.keys, self.shapes = route, tables, keys, shapes
        self.arguments = Arguments(route.operation, shapes, defaults=route.kind not in ("update", "upsert"))
        self.sent = [each for each in self.arguments.all if each.input.place not in ("path", "header")]
        self.notes = list(self.arguments.notes)
        self.checks: list[Map] = []
        self.used: set[str] = set()
        self.references: list[tuple[Argument, ApiTable]] = []
        self._require_an_alternative()
        self._require_listed_values()
        for param, parent in tables.parents(route):
            op_finds_row = parent is tables.by_home.get(route.home) and route.has_table
            if parent is not None and not op_finds_row:
                self.require(parent, self.arguments.from_path(param), self.owners(param))

    @property
    def table(self) -> ApiTable:
        return self.tables.by_home[self.route.home]

    def use(self, *arguments: Argument) -> None:
        self.used.update(each.name for each in arguments)

    def result_name(self, wanted: str) -> str:
        """For an op's `as`."""
        return legal_name(wanted, [each.name for each in self.arguments.all], "op")

    def scope(self) -> Map:
        """The fields that the path's params stand for."""
        return {
            link.field: self.arguments.from_path(link.param).template
            for link in self.tables.links(self.route)
        }

    def row_key(self, *, checked: bool = False) -> Any:
        """The key of the row that the call names. Also checks that it belongs to the parents in the path."""
        table, scope, named = self.table, self.scope(), self.route.row_input
        if named is None:
            return scope.get(table.key, ONLY_ROW)
        argument, field = self.arguments.of(named), self.tables.naming_field(self.route)
        self.use(argument)
        scope.pop(field, None)
        others = [each.name for each in self.sent if each is not argument and _may_name_a_row(each)]
        if others and not named.required:
            self.notes.append(
                f"The draft finds the row by {argument.name} alone. The API may take {listing(others)}."
            )
        if field != table.key:
            return self._key_found_by(field, argument, scope)
        self._take_any_key(table, argument)
        if scope or checked:
            self._check(table, argument, {"table": table.name, "key": argument.template, "where": scope}, 404)
        return argument.template

    def owners(self, param: str) -> dict[str, Argument]:
        """By field, what the row that a path's param names must belong to."""
        owners = self.tables.owners(self.route, param)
        return {field: self.arguments.from_path(name) for field, name in owners.items()}

    def require(self, table: ApiTable, argument: Argument, owners: dict[str, Argument] | None = None) -> None:
        self._take_any_key(table, argument)
        self.references.append((argument, table))
        where = {field: owner.template for field, owner in (owners or {}).items()}
        check = {"table": table.name, "key": argument.template, "where": where}
        self._check(table, argument, check, 404 if where else None)

    def require_references(self, own: ApiTable | None) -> None:
        doubted: dict[str, list[str]] = {}
        for each in (part for argument in self.sent for part in self.arguments.parts(argument)):
            name = each.input.name
            is_scalar = not each.in_list and each.param["type"] in ("string", "integer", "number")
            table = self.tables.named_by(name, own) if is_scalar else None
            # Inside an object, a key that does not name its table may be that object's own.
            if table and ("." not in each.name or words(name)[: len(table.noun)] == table.noun):
                self.require(table, each)
            elif (table := self.tables.hinted_by(name)) and table is not own:
                doubted.setdefault(table.name, []).append(each.name)
        if doubted:
            pairs = [f"{listing(names[:2])} may refer to {table}" for table, names in doubted.items()]
            self.notes.append(f"{'; '.join(pairs)}. Nothing checks that such a row exists.")

    def state_after(self, table: ApiTable, verb: str) -> Map:
        """`cancel` leads to a status such as `cancelled`."""
        field, states = self.states(table)
        stem = verb.rstrip("ey")
        reached = [each for each in states if each.lower().startswith(stem) and each.lower().endswith("ed")]
        return {field: reached[0]} if len(reached) == 1 and len(stem) > 2 else {}

    def states(self, table: ApiTable) -> tuple[str, list[str]]:
        field = next((name for name in table.row.fields if words(name)[-1:] in STATES), "")
        return field, [state for state in self.shapes.field(table.row, field).enum if isinstance(state, str)]

    def _key_found_by(self, field: str, argument: Argument, scope: Map) -> Map:
        table = self.table
        if field not in table.row.fields:
            self.notes.append(
                f"Rows are found by {field}, which the spec does not give as a field of theirs."
            )
        tests = [f"r.get({name!r}) == args[{template[1:]!r}]" for name, template in scope.items()]
        test = " and ".join([f"r.get({field!r}) == {argument.expression}", *tests])
        rows = f"world[{table.name!r}]"
        self._check(table, argument, {"that": Trusted(f"any({test} for r in {rows}.values())")}, 404)
        return computed(f"next(key for key, r in {rows}.items() if {test})")

    def _check(self, table: ApiTable, argument: Argument, check: Map, status: int | None = None) -> None:
        noun = " ".join(word for word in table.noun if word not in ID_WORDS).capitalize() or "Row"
        check |= {"error": Trusted(f"{noun} ${{{argument.name}}} was not found."), "status": status}
        self.checks.append({key: value for key, value in check.items() if value})

    def _take_any_key(self, table: ApiTable, argument: Argument) -> None:
        """An argument that is a number cannot name a row of a table whose keys are text."""
        param = argument.param
        is_number = param["type"] in ("integer", "number") and "enum" not in param
        if is_number and self.keys.formats[table] not in ("integer", NUMBER):
            for key in (*argument.input.shape.enforced, "default"):
                param.pop(key, None)
            param["type"] = "string"

    def _require_listed_values(self) -> None:
        """An enum that is too long to show to a model is still enforced."""
        unchecked = []
        for each in (part for outer in self.arguments.all for part in self.arguments.parts(outer)):
            if (allowed := self.arguments.long_enums.get(each.name)) is None:
                continue
            test = f"{each.expression} in {[None, *allowed]!r}"
            if each.in_list or each.param["type"] == "array" or len(test) > _LONGEST_TEST:
                unchecked.append(each.name)
            else:
                error = Trusted(f"${{{each.name}}} is not one of the values of {each.name}.")
                self.checks.append({"that": Trusted(test), "error": error, "status": 400})
        if unchecked:
            self.notes.append(
                f"The draft takes any value for {listing(unchecked)}, where the API has a long enum."
            )

    def _require_an_alternative(self) -> None:
        """As for a body that needs an email or a phone."""
        body = self.route.operation.body
        fields = {each.input.name: each for each in self.sent if each.input.place == "body"}
        options = [sorted(names - body.required) for names in body.alternatives]
        if len(options) > 1 and all(names and set(names) <= fields.keys() for names in options):
            tests = [
                " and ".join(f"{fields[name].expression} != null" for name in names) for names in options
            ]
            wanted = ", or ".join(" and ".join(fields[name].name for name in names) for names in options)
            self.checks.append(
                {"that": Trusted(" or ".join(tests)), "error": f"Pass {wanted}.", "status": 400}
            )


def _may_name_a_row(argument: Argument) -> bool:
    return not argument.input.required and words(argument.name)[-1:] in [
        (word,) for word in (*ID_WORDS, "email")
    ]
