"""The data of `capabilities`, `schema` and `completion`."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType, field


class OptionInfo(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One flag of a verb. `value` names what follows the flag, and is absent for a switch."""

    name: str
    description: str
    aliases: tuple[str, ...] = ()
    value: str | None = None
    choices: tuple[str, ...] = ()
    repeatable: bool = False


class VerbInfo(Struct, frozen=True, kw_only=True):
    """One verb.

    `paid`: the verb can cost money. With `subcommands` this is their union, and `json` needs them all.
    """

    description: str
    json: bool
    mutates: bool
    # The flag with which a verb that does not mutate will.
    mutates_with: str | UnsetType = UNSET
    paid: bool
    exit_codes: tuple[int, ...]
    args: tuple[str, ...]
    flags: tuple[str, ...]
    options: tuple[OptionInfo, ...]
    mega_command: str | UnsetType = UNSET
    subcommands: tuple[str, ...] | UnsetType = UNSET


class VerbDetail(VerbInfo, frozen=True, kw_only=True):
    """One verb or subcommand, described alone. `data_keys` are where a path of --fields can start."""

    usage: str
    details: str
    arguments: dict[str, str]
    codes: tuple[str, ...]
    data_keys: tuple[str, ...]


class ExitInfo(Struct, frozen=True):
    """What an exit code means, and whether the same command may work later."""

    meaning: str
    retryable: bool | None


class CodeInfo(Struct, frozen=True, kw_only=True):
    """An error or warning code. `where` lists the verbs that can give it."""

    category: str = field(name="class")
    meaning: str
    where: tuple[str, ...]
    surface: str
    exit: int | UnsetType = UNSET
    retryable: bool | UnsetType | None = UNSET


class Capabilities(Struct, frozen=True, kw_only=True):
    """The answer of `capabilities`: all that this installation of evalctl offers."""

    tool_name: str
    contract_version: Annotated[str, Meta(pattern=r"^\d+\.\d+$")]
    features: tuple[str, ...]
    verbs: dict[str, VerbInfo]
    global_flags: dict[str, str]
    exit_codes: dict[str, ExitInfo]
    error_codes: dict[str, CodeInfo]
    env_vars: dict[str, str]
    integrations: dict[str, dict[str, Any]]
    schemas_uri: str
    robot_docs_uri: str


class VerbCapabilities(Struct, frozen=True, kw_only=True):
    """The answer of `capabilities VERB`. Each subcommand is under its whole name, such as `jobs list`."""

    contract_version: str
    verbs: dict[str, VerbDetail]


class BriefCapabilities(Struct, frozen=True, kw_only=True):
    """The answer of `capabilities --brief`.

    `usage` maps how each verb is called to what it does. `paid` names the verbs that can cost money.
    """

    contract_version: str
    usage: dict[str, str]
    paid: tuple[str, ...]
    flags_of_every_verb: tuple[str, ...]
    exits: dict[str, str]


class SchemaData(Struct, frozen=True, kw_only=True):
    """The answer of `schema`.

    `definitions` holds the vocabularies to branch on. Each schema repeats those that it uses.
    """

    envelope_schema: dict[str, Any]
    schemas: dict[str, dict[str, Any]]
    definitions: dict[str, dict[str, Any]]


class CompletionScript(Struct, frozen=True):
    """The script that sets up completion in a shell."""

    shell: str
    script: str


class Candidate(Struct, frozen=True):
    """One word that the shell may complete to."""

    word: str
    description: str = ""


class Candidates(Struct, frozen=True):
    """The words that the end of a command line may become."""

    shell: str
    candidates: tuple[Candidate, ...]


class McpServer(Struct, frozen=True):
    """The answer of `mcp --json`: the URL that answered, without its token, and the names of its tools."""

    url: str
    tools: tuple[str, ...]
