"""The models file: who is on the board."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, structs

from evalctl.contract.errors import EvalctlError, invalid
from evalctl.files.document import Keys
from evalctl.files.flag_paths import named_file
from evalctl.files.formats.yaml_reader import parse_yaml
from evalctl.files.shape import Flaw, flaws
from evalctl.files.text import read_text
from evalctl.suites.kind import Kind
from evalctl.suites.leaderboard import RowValues
from evalctl.suites.option import Option
from evalctl.suites.options import MAX_TRIALS
from evalctl.workflows.kinds import KIND_OPTIONS, fits

DO_NOTHING = "do nothing"
MAX_ROWS = 100

_ROW_OPTIONS = {field: option for field, option in KIND_OPTIONS.items() if option.in_models_file}


class _Labelled(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What every row of the file has."""

    label: Annotated[str, Meta(max_length=200, description="A unique name. It also names the row's run.")]


def _text_type(option: Option) -> Any:
    return Literal[option.choices] if option.choices else str


if TYPE_CHECKING:
    ListedAgent = _Labelled
else:
    ListedAgent = msgspec.defstruct(
        "ListedAgent",
        [
            (field, Annotated[_text_type(option) | None, Meta(description=option.in_models_file)], None)
            for field, option in _ROW_OPTIONS.items()
        ],
        bases=(_Labelled,),
        namespace={
            "__doc__": "One agent: `agent` for a domain, and `runner` or `runner_argv` for a workspace suite."
        },
        kw_only=True,
    )


class ModelsFile(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The agents of a leaderboard."""

    user: Annotated[str | None, Meta(description="The caller of every agent, as `run --user`.")] = None
    k: Annotated[int, Meta(ge=1, le=MAX_TRIALS, description="Trials of each case.")] = 4
    models: Annotated[tuple[ListedAgent, ...], Meta(min_length=1, max_length=MAX_ROWS)]


class CheckedModelsFile:
    """A models file that is valid for one kind of suite. `rows` holds the options that each row sets."""

    def __init__(self, file: str, kind: Kind) -> None:
        path = named_file("--models", file, "a YAML file that lists `models`")
        self._document = parse_yaml(read_text(path, file), file)
        self._refuse(flaws(self._document.value, ModelsFile))
        self.spec = msgspec.convert(self._document.value, ModelsFile)
        self.rows = [_row_values(listed) for listed in self.spec.models]
        self._kind, self._rules = kind, kind.leaderboard_rules()
        self._refuse([*self._label_flaws(), *self._kind_flaws()])

    def placed(self, error: EvalctlError, index: int) -> EvalctlError:
        """An error about a flag that a key of this file stands for, as a problem at that key."""
        places: dict[str | None, Keys] = {
            "--user": ("user",),
            **{option.label: ("models", index, field) for field, option in _ROW_OPTIONS.items()},
        }
        if (keys := places.get(error.failure.flag)) is None:
            return error
        cause = error.message.removeprefix(f"{error.failure.flag}: ")
        meant = error.failure.did_you_mean
        advice = f'Did you mean "{meant}"?' if meant else error.hint
        return invalid([self._document.problem(keys, f"{cause[0].upper()}{cause[1:]} {advice}")])

    def _refuse(self, found: list[Flaw]) -> None:
        if found:
            problems = [self._document.problem(*flaw) for flaw in found]
            raise invalid(sorted(problems, key=lambda problem: problem.line or 0))

    def _label_flaws(self) -> Iterator[Flaw]:
        first: dict[str, Keys] = {}
        for index, listed in enumerate(self.spec.models):
            keys, name = ("models", index, "label"), " ".join(listed.label.casefold().split())
            if not name:
                yield keys, "This must not be empty."
            elif name == DO_NOTHING and not self._rules.is_idle(self.rows[index]):
                yield keys, "The board adds a row with this label by itself. Choose another."
            elif first.setdefault(name, keys) != keys:
                yield keys, f"Line {self._document.line(first[name])} has this label too. Give each its own."

    def _kind_flaws(self) -> Iterator[Flaw]:
        kind, needed, user = self._kind, self._rules.agent_option, self.spec.user
        if user is not None and not fits("user", kind):
            yield ("user",), f"A {kind.name} suite has no caller. Remove this."
        if user is not None and not user.strip():
            yield ("user",), "This must not be empty."
        for index, row in enumerate(self.rows):
            if not self._rules.names_agent(row):
                yield ("models", index), f'A row for a {kind.name} suite needs "{needed}". Add it.'
            for field in row:
                if not fits(field, kind):
                    yield ("models", index, field), f"This does not fit a {kind.name} suite. Remove it."


def _row_values(listed: ListedAgent) -> RowValues:
    values = structs.asdict(listed)
    return {field: values[field] for field in _ROW_OPTIONS if values[field] is not None}
