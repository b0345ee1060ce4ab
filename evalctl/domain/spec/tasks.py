"""Tasks: one caller each, and what must be true afterwards."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from msgspec import Meta, field

from evalctl.domain.spec.fields import (
    ClockSetting,
    Count,
    Expression,
    JudgedList,
    Key,
    Origin,
    Part,
    Positive,
    Review,
    Row,
    TableName,
    Text,
    ToolName,
    Where,
    doc,
)
from evalctl.domain.spec.replies import ReplyExpect
from evalctl.files.document import Keys
from evalctl.suites.accepted_mutant import AcceptedMutant

MAX_LATENCY_MS = 60_000

# The tag of a task that `probe --add` wrote.
PROBE_TAG = "probe"


class CallerAnswer(Part, frozen=True):
    """Something that the scripted caller says when the agent asks for it."""

    when: Annotated[Text, doc("A regular expression, found in any case in what the agent has just said.")]
    say: Annotated[Text, doc("The answer.")]
    after: Annotated[Count, doc("How many lines of the script must have been said first.")] = 0
    times: Annotated[Positive, doc("The most times that it is given.")] = 3


class User(Part, frozen=True):
    """The simulated caller. The agent sees only what the caller says."""

    instructions: Annotated[Text, doc("Who the caller is, what they want and know, and when they stop.")]
    opening: Annotated[Text | None, doc("The caller's first message.")] = None
    script: Annotated[tuple[Text, ...], doc("The scripted caller's messages, in order.")] = ()
    answers: Annotated[
        tuple[CallerAnswer, ...], doc("What the scripted caller answers, before it goes on with its script.")
    ] = ()


class Given(Part, frozen=True):
    """How a task's start differs from the domain's."""

    rows: Annotated[
        dict[str, tuple[Row, ...]], doc("Rows by table. A seeded key is patched, and a new one is added.")
    ] = field(default_factory=dict)
    context: Annotated[Any, doc("What the agent knows at the start, such as a caller ID.")] = None


class ReferenceCall(Part, frozen=True):
    """A call that a correct agent makes."""

    tool: ToolName
    args: Annotated[dict[str, Any], doc("The arguments.")] = field(default_factory=dict)
    expect_error: Annotated[
        bool | Text, doc("True if the call must fail, or text that its error must contain.")
    ] = False
    on_error: Annotated[
        Literal["ignore", "report"] | None,
        doc("Trials are graded even if the tool rejects the call. `report` makes that a lint error."),
    ] = None


class Fault(Part, frozen=True):
    """An error or a delay that is injected into calls of a tool."""

    tool: ToolName
    call: Annotated[
        Positive | Annotated[tuple[Positive, ...], Meta(min_length=1)] | None,
        doc("Which calls of the tool, counted from 1. Every call, if omitted."),
    ] = None
    error: Annotated[Literal["timeout", "rate_limit", "server_error"] | None, doc("How it fails.")] = None
    after_commit: Annotated[bool, doc("Whether the call takes effect before it fails.")] = False
    retry_after: Annotated[
        Count | Annotated[float, Meta(ge=0)], doc("The seconds that a rate_limit error asks for.")
    ] = 1
    status: Annotated[int, Meta(ge=400, le=599), doc("The HTTP status of a server_error.")] = 503
    message: Annotated[Text | None, doc("The error's text, instead of the standard one.")] = None
    latency_ms: Annotated[int, Meta(ge=0, le=MAX_LATENCY_MS), doc("How long a live call is delayed.")] = 0


class Trigger(Part, frozen=True):
    """A call of a tool."""

    tool: ToolName
    call: Annotated[Positive, doc("Which call of it, counted from 1.")] = 1


class WorldEvent(Part, frozen=True):
    """A change that someone else makes during the conversation. It has `update` or `create`."""

    after: Annotated[Trigger, doc("The call that it follows, whether or not that succeeds.")]
    update: Annotated[Text | None, doc("Merge `set` into the row of this table that has `key`.")] = None
    key: Annotated[Key | None, doc("The row's key, for update.")] = None
    set: Annotated[Row | None, doc("The fields to change, for update.")] = None
    create: Annotated[Text | None, doc("Add `values` as a row of this table.")] = None
    values: Annotated[Row | None, doc("The new row, for create.")] = None

    @property
    def table(self) -> str | None:
        return self.update or self.create


class CountRange(Part, frozen=True):
    """A range of counts, which includes both of its ends."""

    min: Annotated[Count, doc("The fewest rows.")] = 0
    max: Annotated[Count | None, doc("The most rows. Any number, if omitted.")] = None

    def __contains__(self, count: int) -> bool:
        return self.min <= count and (self.max is None or count <= self.max)

    def __str__(self) -> str:
        if self.max is None:
            return f"at least {'one' if self.min == 1 else self.min}"
        if self.min == self.max:
            return str(self.min or "none")
        return f"{self.min} to {self.max}" if self.min else f"at most {self.max}"


class StateExpect(Part, frozen=True):
    """Rows that must, or must not, be in the final world."""

    table: TableName
    where: Annotated[Where | None, doc("Conditions that pick rows, when there is no `key`.")] = None
    count: Annotated[
        Count | CountRange | None, doc("Exactly how many rows, or a range. At least one, if omitted.")
    ] = None
    key: Annotated[Key | None, doc("The key of one row.")] = None
    fields: Annotated[Where | None, doc("Conditions on the row that has `key`.")] = None

    @property
    def counts(self) -> CountRange:
        """`count` as a range, however it is written."""
        if isinstance(self.count, CountRange):
            return self.count
        return CountRange(min=1) if self.count is None else CountRange(self.count, self.count)


class CallExpect(Part, frozen=True):
    """A call of a tool, picked by its arguments."""

    tool: ToolName
    args: Annotated[Where, doc("Conditions on the coerced arguments.")] = field(default_factory=dict)


def as_call(entry: str | CallExpect) -> CallExpect:
    return CallExpect(entry) if isinstance(entry, str) else entry


class Expect(ReplyExpect, frozen=True):
    """What must be true when the conversation ends."""

    state: Annotated[tuple[StateExpect, ...], doc("Rows of the final world.")] = ()
    called: Annotated[tuple[Text | CallExpect, ...], doc("Calls that must have succeeded.")] = ()
    not_called: Annotated[tuple[Text | CallExpect, ...], doc("Calls that must not even be tried.")] = ()
    may_change: Annotated[tuple[Text, ...] | None, doc("The only tables that the agent may change.")] = None
    end_state: Annotated[
        Literal["reference"] | None, doc("The world must equal the one that the reference leaves.")
    ] = None
    assertions: Annotated[tuple[Expression, ...], doc("Expressions that must be true.")] = field(
        default=(), name="assert"
    )
    python: Annotated[
        Text | tuple[Text, ...], doc("A function that judges the trial, as in `checks.py:name`, or a list.")
    ] = ()
    open_outcome: Annotated[
        bool, doc("Says that any outcome will do, since the task is there to test the invariants.")
    ] = False
    any_of: Annotated[
        "tuple[Expect, ...]",
        Meta(min_length=1),
        doc("Alternatives, of which at least one must hold in full."),
    ] = ()

    def parts(self, keys: Keys = ()) -> Iterator[tuple[Keys, "Expect"]]:
        """This, and each alternative at any depth, with the way to it."""
        yield keys, self
        for index, alternative in enumerate(self.any_of):
            yield from alternative.parts((*keys, "any_of", index))

    @property
    def python_checks(self) -> list[tuple[Keys, str]]:
        """Each location under `python`, with the way to it."""
        if isinstance(self.python, str):
            return [(("python",), self.python)]
        return [(("python", index), location) for index, location in enumerate(self.python)]

    @property
    def uses_reference(self) -> bool:
        return any(part.end_state for _, part in self.parts())

    @property
    def ranged_tables(self) -> set[str]:
        """The tables in which a `count` that is written as a range leaves the number of rows open."""
        ranged = (entry for entry in self.state if isinstance(entry.count, CountRange))
        return {entry.table for entry in ranged if entry.counts.min != entry.counts.max}

    @property
    def named_tools(self) -> set[str]:
        """The tools that it expects or forbids, in any alternative."""
        return {as_call(entry).tool for _, part in self.parts() for entry in part.called + part.not_called}


class Task(Part, frozen=True):
    """One caller with one goal."""

    id: Annotated[Text, doc("A unique name. It is the case's id in results.")]
    user: Annotated[User, doc("The simulated caller.")]
    expect: Annotated[Expect, doc("What must be true at the end.")]
    description: Annotated[str, doc("What the task tests, for people.")] = ""
    persona: Annotated[Text | None, doc("The id of the caller's persona.")] = None
    tags: Annotated[tuple[Text, ...], doc("Labels to select and score by.")] = ()
    critical: Annotated[bool, doc("Whether one failed trial fails the run.")] = False
    max_turns: Annotated[Positive | None, doc("Replaces the domain's `max_turns`.")] = None
    clock: ClockSetting = None
    given: Annotated[Given, doc("Rows and context for this task alone.")] = field(default_factory=Given)
    reference: Annotated[tuple[ReferenceCall, ...] | None, doc("The calls of a correct agent.")] = None
    faults: Annotated[
        tuple[Fault, ...], doc("Errors and delays to inject. The first that fits applies.")
    ] = ()
    events: Annotated[tuple[WorldEvent, ...], doc("Changes that others make meanwhile.")] = ()
    accepted_mutants: Annotated[tuple[AcceptedMutant, ...], doc("Survivors that `audit` lets go.")] = ()
    judged: JudgedList = ()
    source: Origin = None
    review: Review = "accepted"

    @property
    def unproved_parts(self) -> list[Expect]:
        """The parts of `expect` that no reference is known to meet, since it may meet any one alternative."""
        return [part for keys, part in self.expect.parts() if keys or self.reference is None]
