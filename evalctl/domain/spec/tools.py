"""Tools: the mock API that the agent calls."""

from typing import Annotated, Any, Literal, TypeGuard

from msgspec import UNSET, Meta, field, structs

from evalctl.domain.spec.fields import Count, Expression, Key, Part, Review, Row, Text, Where, doc

TOOL_NAME = "[a-zA-Z0-9_-]{1,64}"

ParamType = Literal["string", "number", "integer", "boolean", "object", "array"]
TextFormat = Literal["date", "date-time", "email", "uuid", "uri", "ipv4", "ipv6"]

# What an op with `each` calls the item at hand.
ITEM = "item"

EXPR = "$expr"
# `{$expr: EXPRESSION}`, which can stand for any value in a check or an op.
Computed = Annotated[dict[str, Any], Meta(extra_json_schema={"required": [EXPR]})]


def is_computed(written: Any) -> TypeGuard[dict[str, str]]:
    return isinstance(written, dict) and len(written) == 1 and isinstance(written.get(EXPR), str)


def has_computed(written: Any) -> bool:
    if isinstance(written, dict):
        return is_computed(written) or has_computed(list(written.values()))
    return isinstance(written, list | tuple) and any(map(has_computed, written))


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
    minimum: Annotated[int | float | None, doc("The least that a number may be.")] = None
    maximum: Annotated[int | float | None, doc("The most that a number may be.")] = None
    exclusive_minimum: Annotated[int | float | None, doc("What a number must be above.")] = None
    exclusive_maximum: Annotated[int | float | None, doc("What a number must be below.")] = None
    multiple_of: Annotated[int | float | None, doc("What a number must be a multiple of.")] = None
    min_length: Annotated[Count | None, doc("The fewest characters of a string.")] = None
    max_length: Annotated[Count | None, doc("The most characters of a string.")] = None
    pattern: Annotated[Text | None, doc("A regular expression that must be found in a string.")] = None
    format: Annotated[TextFormat | None, doc("What a string must spell.")] = None
    min_items: Annotated[Count | None, doc("The fewest items of an array.")] = None
    max_items: Annotated[Count | None, doc("The most items of an array.")] = None


class Precondition(Part, frozen=True, kw_only=True):
    """What must hold, or the call is rejected: a row that exists and matches, an expression, or both."""

    table: Annotated[Text | None, doc("The table of the row that must exist.")] = None
    key: Annotated[
        Key | Computed | None,
        doc("The row's key, usually `$arg`. If that was not passed, the check is skipped."),
    ] = None
    error: Annotated[Text | Computed, doc("What the agent is told. `${arg}` is filled in.")]
    where: Annotated[Where | None, doc("Conditions on the row.")] = None
    that: Annotated[
        Expression | None, doc("An expression that must be true. With `table`, it has `row`.")
    ] = None
    status: Annotated[
        Annotated[int, Meta(ge=400, le=599)] | None,
        doc("The HTTP status. By default it is 404 if the row is missing, and otherwise 409."),
    ] = None


class Op(Part, frozen=True):
    """One step of a tool. It has exactly one of get, list, create, update, delete and respond."""

    get: Annotated[Text | None, doc("Read the row of this table that has `key`.")] = None
    list: Annotated[Text | None, doc("Read the rows of this table that match `where`.")] = None
    create: Annotated[Text | None, doc("Add `values` as a row of this table.")] = None
    update: Annotated[Text | None, doc("Merge `set` into the row of this table that has `key`.")] = None
    delete: Annotated[Text | None, doc("Remove the row of this table that has `key`.")] = None
    respond: Annotated[Any, doc("Give this value, with its templates filled in.")] = UNSET
    key: Annotated[Key | Computed | None, doc("The row's key, for get, update and delete.")] = None
    where: Annotated[Where | None, doc("Conditions on the rows, for list.")] = None
    filter: Annotated[Expression | None, doc("An expression that must be true of `row`, for list.")] = None
    order_by: Annotated[
        Text | tuple[Text | Computed, ...] | Computed | None,
        doc("The field, or fields, by which list orders the rows. `-created` is the newest first."),
    ] = None
    cursor: Annotated[Key | Computed | None, doc("The key of the row after which list starts.")] = None
    offset: Annotated[Count | str | Computed | None, doc("How many rows list passes over.")] = None
    limit: Annotated[
        Count | str | Computed | None, doc("The most rows that list gives: a number or `$arg`.")
    ] = None
    paged: Annotated[
        bool, doc("Whether list gives `{rows, has_more, next, total}`, and not only the rows.")
    ] = False
    values: Annotated[Row | None, doc("The new row, for create. Without a key it is given one.")] = None
    set: Annotated[Row | None, doc("The fields to change, for update. `a.b` is a nested one.")] = None
    merge: Annotated[bool, doc("Whether a map in `set` keeps the nested fields that it leaves out.")] = False
    or_create: Annotated[
        Row | None, doc("For update: if no row has `key`, `set` is applied to a new row with these values.")
    ] = None
    each: Annotated[
        Text | Computed | None,
        doc("A list, usually `$arg`. The op runs once for each `$item`, and gives the list of results."),
    ] = None
    when: Annotated[
        Expression | None, doc("An expression. If it is false, the op is skipped and gives null.")
    ] = None
    name: Annotated[
        Text | None, doc("A name by which later ops read this one's result, as `$name.field`.")
    ] = field(default=None, name="as")

    @property
    def table(self) -> str | None:
        return self.get or self.list or self.written_table

    @property
    def written_table(self) -> str | None:
        return self.create or self.update or self.delete

    @property
    def created_table(self) -> str | None:
        return self.create if self.or_create is None else self.update


class Route(Part, frozen=True):
    """Where a tool lives in the real API."""

    method: Annotated[Text, doc("The HTTP method.")]
    path: Annotated[Text, doc("The path, as in `/loads/{id}`.")]
    response: Annotated[
        dict[str, Any] | None,
        doc("The JSON around a result at this route, with `$result` and its `$count` of rows."),
    ] = None
    ignore: Annotated[
        tuple[Text, ...],
        doc("Fields that a request may send and that are dropped, as read-only ones are. `a.b` is nested."),
    ] = ()
    omit: Annotated[
        tuple[Text, ...], doc("Fields of the JSON that the real API does not have, and that are left out.")
    ] = ()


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
    http: Annotated[Route | None, doc("The route in the real API, at which it is served too.")] = None
    status: Annotated[
        Annotated[int, Meta(ge=200, le=599)] | None,
        doc("The HTTP status of a success, as 201. From 400 up it replaces the 409 of a refusal instead."),
    ] = None
    review: Review = "accepted"

    @property
    def computes(self) -> bool:
        """Whether a value of it is an expression, which may give anything that is in the world."""
        return has_computed([structs.astuple(step) for step in (*self.checks, *self.ops)])

    @property
    def success_status(self) -> int:
        return self.status if self.status is not None and self.status < 400 else 200

    @property
    def refusal_status(self) -> int:
        return self.status if self.status is not None and self.status >= 400 else 409

    @property
    def has_writing_op(self) -> bool:
        return any(op.written_table for op in self.ops)

    def may_write(self, table: str) -> bool:
        return self.python is not None or any(op.written_table == table for op in self.ops)
