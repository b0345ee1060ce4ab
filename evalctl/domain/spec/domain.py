"""The top level of a domain."""

from typing import Annotated, Any

from msgspec import Meta, defstruct, structs

from evalctl.domain.spec.fields import ClockSetting, JudgedList, Part, Positive, Row, Text, doc
from evalctl.domain.spec.invariants import Invariant
from evalctl.domain.spec.tasks import Task
from evalctl.domain.spec.tools import Tool
from evalctl.suites.accepted_mutant import AcceptedMutant

# In a `key_format`, what stands for the new key's number.
NUMBER = "{n}"


class Table(Part, frozen=True):
    """A table and the rows that every trial starts with."""

    key: Annotated[
        Text | None,
        doc("The field that identifies a row. Only a `rows_file` that is a JSON object needs none."),
    ] = None
    rows: Annotated[tuple[Row, ...], doc("The rows, written out.")] = ()
    rows_file: Annotated[Text | None, doc("A JSON, JSON Lines or CSV file that holds the rows.")] = None
    key_format: Annotated[
        Text | None, doc("What generated keys are: `integer`, `uuid`, or text such as `cus_{n}`.")
    ] = None


class World(Part, frozen=True):
    """The data behind the tools."""

    tables: Annotated[dict[str, Table], doc("The tables, by name.")]


class Persona(Part, frozen=True):
    """A manner of speaking that callers can share."""

    id: Annotated[Text, doc("A unique name, which tasks refer to.")]
    description: Annotated[Text, doc("How this caller talks and behaves.")]


class DomainSpec(Part, frozen=True):
    """A domain, with the files that it includes read in."""

    name: Annotated[Text, doc("The domain's name.")]
    policy: Annotated[Text, doc("The rules that the agent must follow, or the path of a .md file of them.")]
    world: Annotated[World, doc("The data behind the tools.")]
    tools: Annotated[tuple[Tool, ...], Meta(min_length=1), doc("What the agent can call.")]
    description: Annotated[str, doc("What the domain is about, for people.")] = ""
    clock: ClockSetting = None
    max_turns: Annotated[Positive, doc("The most messages that a caller sends in one trial.")] = 20
    fail_on_max_turns: Annotated[bool, doc("Whether reaching `max_turns` fails a trial.")] = False
    invariants: Annotated[tuple[Invariant, ...], doc("Rules that hold in every task.")] = ()
    personas: Annotated[tuple[Persona, ...], doc("Manners of speaking for callers.")] = ()
    tasks: Annotated[tuple[Task, ...], doc("The cases.")] = ()
    judged: JudgedList = ()
    always_allowed: Annotated[
        tuple[Text, ...], doc("Tools, such as a handoff, whose writes fail no `may_change` or `end_state`.")
    ] = ()
    base_path: Annotated[
        Text | None, doc("A prefix such as `/v2`. Each `http` route is served with and without it.")
    ] = None
    error_body: Annotated[
        dict[str, Any] | None,
        doc("The JSON of an error over REST, with `$message` and `$status`."),
    ] = None
    accepted_mutants: Annotated[
        tuple[AcceptedMutant, ...], doc("Wrong agents that `audit` lets go in every task, as `*/kind:name`.")
    ] = ()


SECTIONS = ("world", "tools", "invariants", "personas", "tasks", "judged")

_Include = Annotated[str, Meta(pattern=r"\.ya?ml$"), doc("The path of a YAML file that holds this section.")]


def _or_included(section: structs.FieldInfo) -> tuple[str, Any, Any]:
    [description] = [meta for meta in section.type.__metadata__ if meta.description]
    return section.name, Annotated[section.type | _Include, description], section.default


DomainFile = defstruct(
    "DomainFile",
    [_or_included(section) for section in structs.fields(DomainSpec) if section.name in SECTIONS],
    bases=(DomainSpec,),
    module=__name__,
    namespace={"__doc__": "A domain: a policy, a mock world with its tools, and tasks to rehearse."},
)
