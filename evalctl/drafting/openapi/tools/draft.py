"""One operation as a tool: its checks, its ops, its answer, and a note for each guess."""

import re
from collections.abc import Collection
from typing import Any

from msgspec import UNSET

from evalctl.drafting.edit import Trusted
from evalctl.drafting.openapi.names import snake_case
from evalctl.drafting.openapi.prose import listing, short_text
from evalctl.drafting.openapi.samples import sample
from evalctl.drafting.openapi.shapes import are_alike
from evalctl.drafting.openapi.spec import Map
from evalctl.drafting.openapi.tools.actions import action_ops
from evalctl.drafting.openapi.tools.answers import constant, example_answer, wrapped
from evalctl.drafting.openapi.tools.parts import ToolParts
from evalctl.drafting.openapi.tools.reads import ListDraft
from evalctl.drafting.openapi.tools.ties import tie_notes
from evalctl.drafting.openapi.tools.writes import WriteDraft
from evalctl.drafting.openapi.world.tables import ApiTable

_DESCRIPTION = 400
_DONE = re.compile(r"(is_)?(ok|success(ful)?|deleted|removed|created|updated)")


class ToolDraft:
    """The tool that one operation becomes. `listing` or `write` has the details of those kinds.

    `log` names the table that records the calls whose effect the spec does not give. `common_headers` belong
    to the client and not to a call, so a tool that ignores one needs no note.
    """

    def __init__(self, name: str, parts: ToolParts, log: str, common_headers: Collection[str]) -> None:
        self.name, self.parts, self.route = name, parts, parts.route
        self.notes, self.checks = parts.notes, parts.checks
        kind = self.route.kind
        self.listing = ListDraft(parts) if kind == "list" else None
        self.write = WriteDraft(parts) if kind in ("create", "update", "upsert") else None
        if self.route.has_table:
            self.notes += tie_notes(parts)
        self._answered: list[str] = []
        self.ops = self._ops(log)
        self._wrapper = None if "respond" in self.ops[-1] else self._shape_answer()
        self._note_unused(common_headers)

    def written(self) -> Map:
        operation = self.route.operation
        summary, more = (
            short_text(operation.summary, _DESCRIPTION),
            short_text(operation.description, _DESCRIPTION),
        )
        if summary and more and not more.startswith(summary.rstrip(".")):
            more = short_text(f"{summary.rstrip('.')}. {more}", _DESCRIPTION)
        http = {"method": operation.method.upper(), "path": operation.path, "response": self._wrapper}
        tool = {
            "name": self.name,
            "description": more or summary or operation.route,
            "review": "pending" if self.notes else None,
            "http": _present(http | {"ignore": self.parts.arguments.ignored, "omit": self._omitted()}),
            "status": None if operation.status == 200 else operation.status,
            "params": {each.name: each.param for each in self.parts.arguments.all},
            "checks": self.checks,
            "ops": self.ops,
            "returns": len(self.ops) - 1,
        }
        return _present(tool)

    def fields_read(self, table: ApiTable) -> list[str]:
        """The fields of a table, other than its key, that it picks rows by or answers with."""
        if not self.route.has_table or table is not self.parts.table:
            return []
        fields = [*self.parts.scope(), self.parts.tables.naming_field(self.route), *self._answered]
        if self.listing:
            fields += [each.field for each in self.listing.filters.all]
            order = self.listing.ordering.operands.get("order_by")
            fields += [order[1:]] if isinstance(order, str) and order.startswith("-") else []
        return fields

    def _omitted(self) -> list[str]:
        """The fields that the draft adds to rows, to key them and to tie them to the path."""
        response = self.route.response
        if not self.route.has_table or not (response.row.fields or response.row.is_open):
            return []
        table, tables = self.parts.table, self.parts.tables
        if not table.row.fields and not table.is_single:
            return []
        added = dict.fromkeys(
            (table.key, *(link.field for each in table.routes for link in tables.links(each)))
        )
        naming = {tables.naming_field(each) for each in table.routes if each.row_input}
        own = {*naming, *table.row.fields, *response.row.fields}
        return [".".join((*response.keys, field)) for field in added if field not in own]

    def _ops(self, log: str) -> list[Map]:
        parts, kind = self.parts, self.route.kind
        if self.listing:
            return self.listing.ops
        if self.write:
            return [self.write.op]
        if kind == "action":
            return action_ops(parts, self.name, log)
        if kind == "lookup":
            parts.use(*parts.arguments.all)
            self.notes.append("No table holds this answer, so the draft always gives the same one. Check it.")
            return [{"respond": example_answer(self.route.operation, parts.shapes)}]
        if (
            parts.table.is_single
            and not self.route.params
            and all(r.kind == "get" for r in parts.table.routes)
        ):
            self.notes.append(f"No tool changes {parts.table.name}, so the answer is always the same one.")
        for verb in self.route.verbs if kind == "delete" else ():
            for field, state in parts.state_after(parts.table, verb).items():
                self.notes.append(f"This removes the row. If the API sets {field} to {state}, use `update`.")
        return [{kind: parts.table.name, "key": parts.row_key()}]

    def _shape_answer(self) -> Map | None:
        """Ends the ops with the answer that the spec has, if that is not the row. Returns its wrapper."""
        response, last = self.route.response, self.ops[-1]
        gives_list = "list" in last or "each" in last
        if self.route.kind in ("get", "list"):
            if lacking := [name for name in response.row.fields if name not in self.parts.table.row.fields]:
                self.notes.append(
                    f"The API's answer also has {listing(lacking)}, which the table's rows lack."
                )
        elif self.route.kind != "action" and self._is_receipt():
            self._end_with(self._receipt(gives_list))
            gives_list = gives_list and response.is_list
        if gives_list and not response.is_list and self.route.operation.result.type is not None:
            self.notes.append("The API answers a batch with one object, and the draft with the first row.")
            self._end_with(Trusted(f"${self._result}.0"))
        elif response.is_list and not gives_list and not response.keys:
            self._end_with([Trusted(f"${self._result}")])
        rows = [Trusted("$result")] if response.is_list and not gives_list else Trusted("$result")
        return wrapped(self.route, self.parts.shapes, rows) if response.keys else None

    @property
    def _result(self) -> str:
        return self.parts.result_name(f"result{len(self.ops)}" if len(self.ops) > 1 else "written")

    def _end_with(self, answer: Any) -> None:
        self.ops[-1]["as"] = self._result
        self.ops.append({"respond": answer})

    def _is_receipt(self) -> bool:
        """Whether a write is answered with something other than its row, such as `{id, deleted}`."""
        answer, row = self.route.response.row, self.parts.table.row
        if answer.type not in ("object", None):
            return True
        return (
            bool(answer.fields) and answer.fields.keys() != row.fields.keys() and not are_alike(answer, row)
        )

    def _receipt(self, of_many: bool) -> Any:
        shapes, table, answer = self.parts.shapes, self.parts.table, self.route.response.row
        if of_many or answer.type != "object":
            self.notes.append("The spec does not say what the answer holds, so the draft gives its example.")
            example = sample(shapes, answer, "answer")
            return [example] if of_many and self.route.response.is_list else example
        receipt, guessed = {}, []
        for name in answer.fields:
            field = shapes.field(answer, name)
            own = table.field(name) or (
                table.key if snake_case(name) in ("id", "_".join((*table.noun, "id"))) else None
            )
            if (value := constant(name, field, table.noun)) is not UNSET:
                receipt[name] = value
            elif field.type == "boolean" and _DONE.fullmatch(snake_case(name)):
                receipt[name] = True
            elif field.type == "object" and not field.fields and own is None:
                receipt[name] = {}
            elif own is not None:
                self._answered.append(own)
                is_text = field.type == "string" and own == table.key
                receipt[name] = Trusted(f"${{{self._result}.{own}}}" if is_text else f"${self._result}.{own}")
            else:
                guessed.append(name)
                receipt |= {name: sample(shapes, field, name)} if name in answer.required else {}
        if guessed:
            self.notes.append(
                f"The API's answer also has {listing(guessed)}. Put in `respond` what it holds."
            )
        return receipt

    def _note_unused(self, common_headers: Collection[str]) -> None:
        arguments, used = self.parts.arguments, self.parts.used
        unused = []
        for each in (each for each in arguments.all if each.input.place != "path" and each.name not in used):
            inner = [part.name for part in arguments.fields_of(each)]
            if each.input.place != "header" or each.input.name not in common_headers:
                unused += (
                    [name for name in inner if name not in used] if used.intersection(inner) else [each.name]
                )
        headers = (
            each for each in self.route.operation.inputs if each.place == "header" and not each.required
        )
        unused += [f"the header {each.name}" for each in headers if each.name not in common_headers]
        if unused:
            self.notes.append(f"The draft ignores {listing(unused)}. Use in the ops what your tasks need.")


def _present(written: Map) -> Map:
    return {key: value for key, value in written.items() if value}
