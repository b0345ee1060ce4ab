"""The ops of a tool whose effect the spec does not give."""

from evalctl.drafting.edit import Trusted
from evalctl.drafting.openapi.prose import listing
from evalctl.drafting.openapi.shapes import are_alike
from evalctl.drafting.openapi.spec import Map
from evalctl.drafting.openapi.tools.answers import example_answer
from evalctl.drafting.openapi.tools.parts import ToolParts
from evalctl.drafting.openapi.world.tables import ApiTable


def action_ops(parts: ToolParts, name: str, log: str) -> list[Map]:
    """The ops of an action.

    The call is recorded in the table `log`, so that a task can expect it. What else it does is a guess.
    """
    parts.require_references(None)
    parts.use(*parts.arguments.all)
    sent = {each.name: each.template for each in parts.arguments.all if not each.input.shape.write_only}
    ops: list[Map] = [{"create": log, "values": {"tool": name, "args": sent}}]
    table, key = _subject(parts)
    changes = _changes(parts, table) if table else {}
    if table and changes:
        ops.append({"update": table.name, "key": key, "set": changes})
    guess = f", and sets {listing(list(changes))} in {table.name}" if table and changes else ""
    parts.notes.append(
        f"The spec does not say what this action changes. The draft records the call in the table "
        f"{log}{guess}. Write the ops for what it really does."
    )
    if table and are_alike(parts.route.response.row, table.row):
        return ops if changes else [*ops, {"get": table.name, "key": key}]
    return [*ops, {"respond": example_answer(parts.route.operation, parts.shapes)}]


def _subject(parts: ToolParts) -> tuple[ApiTable | None, Trusted | None]:
    """The row that an action is on: the one in its path, or one whose key it sends to a collection."""
    route, table = parts.route, parts.tables.by_home.get(parts.route.home)
    if route.params:
        param, table = list(parts.tables.parents(route))[-1]
        return table, parts.arguments.from_path(param).template
    if table is not None and not table.is_single:
        for each in parts.sent:
            if table.field(each.input.name) == table.key:
                parts.require(table, each)
                return table, each.template
    return None, None


def _changes(parts: ToolParts, table: ApiTable) -> Map:
    """A PUT or a PATCH also sets the fields that it names."""
    route = parts.route
    changes = parts.state_after(table, route.noun[0])
    for each in parts.sent if route.operation.method in ("put", "patch") else ():
        name = table.field(route.noun[-1] if each.input.place == "whole" else each.input.name)
        if name not in (None, table.key) and not each.input.shape.write_only:
            each.param.pop("default", None)
            changes[name] = each.template
    return changes
