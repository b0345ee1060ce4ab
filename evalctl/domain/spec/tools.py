"""Tools: the mock API that the agent calls."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, field

from evalctl.domain.spec.fields import Count, Key, Part, Review, Row, TableName, Text, Where, doc

TOOL_NAME = "[a-zA-Z0-9_-]{1,64}"

ParamType = Literal["string", "number", "integer", "boolean", "object", "array"]


class Param(Part, frozen=True):
    """One argument of a tool."""

    type: Annotated[ParamType, doc("What the argument is coerced to.")]
    description: Annotated[str | None, doc("What the agent is told about it.")] = None
    required: Annotated[bool, doc("Whether a call must pass it. A default makes it optional.")] = True
    default: Annotated[Any, doc("The value when it is omitted.")] = UNSET
    enum: Annotated[Annotated[tuple[Any, ...], Meta(min_length=1)] | None, doc("The allowed values.")] = None
    nullable: Annotated[bool, doc("Whether null is a value, instead of meaning omitted.")] = False
    properties: Annotated["dict[str, Param] | None", doc("The fields of an object.")] = None
    items: Annotated["Param | None", doc("What an array holds.")] = None


class Precondition(Part, frozen=True):
    """A row that must exist and match, or the call is rejected."""

    table: TableName
    key: Annotated[Key, doc("The row's key, usually `$arg`. If that was not passed, the check is skipped.")]
    error: Annotated[Text, doc("What the agent is told. `${arg}` is filled in.")]
    where: Annotated[Where | None, doc("Conditions on the row.")] = None


class Op(Part, frozen=True):
    """One step of a tool. It has exactly one of get, list, create, update, delete and respond."""

    get: Annotated[Text | None, doc("Read the row of this table that has `key`.")] = None
    list: Annotated[Text | None, doc("Read the rows of this table that match `where`.")] = None
    create: Annotated[Text | None, doc("Add `values` as a row of this table.")] = None
    update: Annotated[Text | None, doc("Merge `set` into the row of this table that has `key`.")] = None
    delete: Annotated[Text | None, doc("Remove the row of this table that has `key`.")] = None
    respond: Annotated[Any, doc("Give this value, with its templates filled in.")] = UNSET
    key: Annotated[Key | None, doc("The row's key, for get, update and delete.")] = None
    where: Annotated[Where | None, doc("Conditions on the rows, for list.")] = None
    limit: Annotated[Count | str | None, doc("The most rows that list gives: a number or `$arg`.")] = None
    values: Annotated[Row | None, doc("The new row, for create. Without a key it is given one.")] = None
    set: Annotated[Row | None, doc("The fields to change, for update.")] = None
    name: Annotated[
        Text | None, doc("A name by which later ops read this one's result, as `$name.field`.")
    ] = field(default=None, name="as")

    @property
    def table(self) -> str | None:
        return self.get or self.list or self.written_table

    @property
    def written_table(self) -> str | None:
        return self.create or self.update or self.delete


class Route(Part, frozen=True):
    """Where a tool lives in the real API."""

    method: Annotated[Text, doc("The HTTP method.")]
    path: Annotated[Text, doc("The path, as in `/loads/{id}`.")]


class Tool(Part, frozen=True):
    """An operation that the agent can call. It has `ops` or `python`."""

    name: Annotated[str, doc("A unique name."), Meta(extra_json_schema={"pattern": f"^{TOOL_NAME}$"})]
    description: Annotated[str, doc("What the agent is told the tool does.")]
    params: Annotated[dict[str, Param], doc("The arguments, by name.")] = field(default_factory=dict)
    input_schema: Annotated[
        dict[str, Any] | None, doc("JSON Schema for the arguments, instead of `params`. Nothing is coerced.")
    ] = None
    checks: Annotated[tuple[Precondition, ...], doc("What must hold before the ops run.")] = ()
    ops: Annotated[tuple[Op, ...], doc("The steps, which run in order, all or none.")] = ()
    returns: Annotated[Count, doc("The op whose result the agent gets, counted from 0.")] = 0
    python: Annotated[
        Text | None, doc("`tools.py:function`, called with the world and the arguments instead of the ops.")
    ] = None
    ends_conversation: Annotated[bool, doc("Whether a successful call ends the trial.")] = False
    http: Annotated[Route | None, doc("The route in the real API, for the record.")] = None
    review: Review = "accepted"

    def may_write(self, table: str) -> bool:
        return self.python is not None or any(op.written_table == table for op in self.ops)
