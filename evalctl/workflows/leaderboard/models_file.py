"""The models file: who is on the board."""

from collections.abc import Iterator
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from evalctl.contract.errors import EvalctlError, invalid
from evalctl.files.document import Keys
from evalctl.files.named import named_file
from evalctl.files.shape import Flaw, flaws
from evalctl.files.text import read_text
from evalctl.files.yaml_reader import parse_yaml
from evalctl.models.chat import Effort
from evalctl.suites.options import MAX_TRIALS

DO_NOTHING = "do nothing"
MAX_ROWS = 100


class Entry(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One agent. It has `agent` for a domain, and `runner_argv` for a workspace suite."""

    label: Annotated[str, Meta(max_length=200, description="A unique name. It also names the row's run.")]
    agent: Annotated[str | None, Meta(description="Anything that `run --agent` takes.")] = None
    effort: Annotated[Effort | None, Meta(description="How hard the agent's model thinks.")] = None
    runner_argv: Annotated[str | None, Meta(description="The command line of a coding agent.")] = None


class ModelsFile(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The agents of a leaderboard."""

    user: Annotated[str | None, Meta(description="The caller of every agent, as `run --user`.")] = None
    k: Annotated[int, Meta(ge=1, le=MAX_TRIALS, description="Trials of each case.")] = 4
    models: Annotated[tuple[Entry, ...], Meta(min_length=1, max_length=MAX_ROWS)]


class Roster:
    """A models file that is valid for one kind of suite."""

    def __init__(self, file: str, kind: str) -> None:
        path = named_file("--models", file, "a YAML file that lists `models`")
        self._document = parse_yaml(read_text(path, file), file)
        self._refuse(flaws(self._document.value, ModelsFile))
        self.spec = msgspec.convert(self._document.value, ModelsFile)
        self._refuse([*self._label_flaws(), *_kind_flaws(self.spec, kind)])

    def placed(self, error: EvalctlError, index: int) -> EvalctlError:
        """An error about a flag that a key of this file stands for, as a problem at that key."""
        keys: Keys | None = {
            "--user": ("user",),
            "--agent": ("models", index, "agent"),
            "--effort": ("models", index, "effort"),
            "--runner-argv": ("models", index, "runner_argv"),
        }.get(error.failure.flag or "")
        if keys is None:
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
        for index, entry in enumerate(self.spec.models):
            keys, name = ("models", index, "label"), " ".join(entry.label.casefold().split())
            if not name:
                yield keys, "This must not be empty."
            elif name == DO_NOTHING and entry.agent != "noop":
                yield keys, "The board adds a row with this label by itself. Choose another."
            elif first.setdefault(name, keys) != keys:
                yield keys, f"Line {self._document.line(first[name])} has this label too. Give each its own."


def _kind_flaws(spec: ModelsFile, kind: str) -> Iterator[Flaw]:
    is_domain = kind == "domain"
    needed, unfit = ("agent", ["runner_argv"]) if is_domain else ("runner_argv", ["agent", "effort"])
    if spec.user is not None and not is_domain:
        yield ("user",), "A workspace suite has no caller. Remove this."
    if spec.user is not None and not spec.user.strip():
        yield ("user",), "This must not be empty."
    for index, entry in enumerate(spec.models):
        if not (getattr(entry, needed) or "").strip():
            yield ("models", index), f'A row for a {kind} suite needs "{needed}". Add it.'
        for key in unfit:
            if getattr(entry, key) is not None:
                yield ("models", index, key), f"This does not fit a {kind} suite. Remove it."
