"""How a verb is declared. Parsing, help, `capabilities`, `schema` and the reference all derive from this."""

from collections.abc import Callable, Container, Iterable, Sequence
from importlib import import_module
from typing import Any

from msgspec import UNSET, Struct, structs

from evalctl.contract.codes import Code, Exit
from evalctl.contract.commands import Command, command_line, flag_words
from evalctl.contract.errors import Notice
from evalctl.contract.paging import Page, Paging
from evalctl.contract.param import VerbParam
from evalctl.payloads.common_keys import with_common_keys

# Any verb can end in these.
UNIVERSAL_CODES = (Code.CASE_INVALID, Code.UNKNOWN_FLAG, Code.STORAGE_FAILED, Code.INTERNAL, Code.INTERRUPTED)


class FailedGates(Struct, frozen=True):
    """The gates that make the exit 6, each with its detail, by name."""

    lead: str
    gates: dict[str, str]

    def line(self, *, in_full: bool) -> str:
        details = "; ".join(f"{name}: {detail}" for name, detail in self.gates.items())
        return f"{self.lead}: {details if in_full else ', '.join(self.gates)}"


class Answer(Struct, frozen=True, kw_only=True):
    """What a verb's handler returns.

    `drawn_by` is the function that draws it for a person, as `module:name` in `evalctl.reports.terminal`, so
    that only a terminal pays for importing rich. It takes a screen and `drawn`, which defaults to `data`.
    `raw` is printed as it is, in place of the envelope or the drawing. So are `lines`, each as it comes.

    `pages_by` changes the command that fetches the next page, for a verb that would otherwise start anew.

    `goes_on` is the work of a verb that answers before it ends. It is given the function that answers.
    """

    data: Any
    notices: Sequence[Notice] = ()
    commands: Sequence[Command] = ()
    page: Page[Any] | None = None
    pages_by: dict[str, str | None] = {}
    exit: Exit = Exit.OK
    failed_gates: FailedGates | None = None
    drawn_by: str | None = None
    drawn: Any = UNSET
    raw: str | None = None
    lines: Iterable[str] | None = None
    meta: dict[str, Any] = {}
    goes_on: Callable[[Callable[[], None]], None] | None = None


class Verb(Struct, frozen=True, kw_only=True):
    """One verb of the command line: its parameters, its handler and every way that it can end.

    `data` names the types of the envelope's data, as `module:Type`; they are imported only to be described.

    `data_with` names, for a parameter, the one of those types that the verb answers in when it is given.

    `codes` are those beyond UNIVERSAL_CODES, and `verdicts` the exits that come with `ok` true.
    `reported_codes` show only inside the data, and bring no exit. A verb with no `data` only prints text.
    One that `speaks_protocol` on stdout writes no envelope there, even of an error, unless it is asked to.
    """

    name: str
    summary: str
    details: str = ""
    params: tuple[VerbParam, ...] = ()
    handle: Callable[..., Answer]
    data: tuple[str, ...]
    data_with: dict[str, str] = {}
    codes: tuple[Code, ...] = ()
    verdicts: tuple[Exit, ...] = ()
    reported_codes: tuple[Code, ...] = ()
    mutates: bool = False
    # The flag with which a verb that otherwise only reads will write.
    mutates_with: str | None = None
    paid: bool = False
    judges_suite: bool = False
    speaks_protocol: bool = False
    mega_command: str | None = None

    @property
    def exits(self) -> list[Exit]:
        return sorted({Exit.OK, Exit.INPUT, *self.verdicts, *(code.exit for code in self.codes if code.exit)})

    def data_types(self, given: Container[str] | None = None) -> list[type[Struct]]:
        """All of them, or those that it can answer in when these parameters are `given`."""
        homes = [name.split(":") for name in self.data]
        if given is not None:
            chosen = next((name for field, name in self.data_with.items() if field in given), None)
            homes = [h for h in homes if h[1] == chosen or not (chosen or h[1] in self.data_with.values())]
        return [with_common_keys(getattr(import_module(f"evalctl.{module}"), name)) for module, name in homes]

    @property
    def usage(self) -> str:
        """The verb with its arguments and the flags that it needs: `leaderboard SUITE --models FILE`."""
        has_stand_in = bool(self.stand_ins)
        params = (
            structs.replace(p, required=True) if has_stand_in and not p.names else p for p in self.params
        )
        return " ".join([self.name, *(p.usage for p in params if p.required or not p.names)])

    @property
    def stand_ins(self) -> set[str]:
        """The flags that may take the place of its first argument. But for them, every argument is needed."""
        return {param.field for param in self.params} & {"run_dir", "resume"}


class Invocation(Struct, frozen=True, kw_only=True):
    """One use of a verb. `given` holds each parameter's text as it was typed.

    `json` says that the envelope was asked for, and `fields` are the paths of --fields.
    """

    verb: Verb
    given: dict[str, Sequence[str]]
    paging: Paging
    json: bool
    color: bool
    fields: tuple[str, ...] = ()

    def next_page(self, **changes: str | None) -> str:
        """The one offered command that keeps --fields, since its answer has the same shape."""
        return self.again(*(flag_words("--fields", ",".join(self.fields)) if self.fields else ()), **changes)

    def again(self, *more: str, verb: str | None = None, **changes: str | bool | None) -> str:
        """This command with `more` flags, and some parameters changed.

        None or False drops a parameter, and True sets a switch.
        """
        arguments: list[str] = []
        flags: list[str] = []
        for param in self.verb.params:
            texts = self.given.get(param.field, ())
            if param.field in changes:
                texts = [str(changes[param.field])] if changes[param.field] else []
            for text in filter(None, map(param.echo or str, texts)):
                if not param.names:
                    arguments.append(text)
                else:
                    flags += flag_words(param.label, text) if param.value else [param.label]
        name = (verb or self.verb.name).split()
        if any(argument.startswith("-") for argument in arguments):
            return command_line(*name, *flags, *more, "--json", "--", *arguments)
        return command_line(*name, *arguments, *flags, *more, "--json")
