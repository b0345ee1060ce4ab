"""How a command ended, in a form that another process can give as its own answer."""

from importlib import import_module
from typing import Any

import msgspec
from msgspec import Struct

from evalctl.cli.outcome import run_drawing
from evalctl.cli.respond import next_page, page_meta
from evalctl.cli.verb import Answer, FailedGates, Invocation
from evalctl.contract.codes import Code, Exit
from evalctl.contract.commands import Command
from evalctl.contract.errors import EvalctlError, Failure, Notice
from evalctl.contract.version import TOOL_VERSION
from evalctl.files.store import read_if_intact, write_json
from evalctl.payloads.running.outcome import RunData
from evalctl.runs.directory import RunDir

_PAYLOADS = "evalctl.payloads."


class StoredAnswer(Struct, frozen=True, kw_only=True):
    """An `Answer` as plain data. `data_type` is `module:Type` in `evalctl.payloads`.

    Its page is a part of its `meta` and `commands`, since only the verb that gave it can fetch the next.
    """

    data: dict[str, Any]
    data_type: str
    notices: tuple[Notice, ...]
    commands: tuple[Command, ...]
    exit: Exit
    failed_gates: FailedGates | None
    drawn_by: str | None
    meta: dict[str, Any]

    @classmethod
    def of(cls, answer: Answer, invocation: Invocation) -> "StoredAnswer":
        shape = type(answer.data)
        return cls(
            data=msgspec.to_builtins(answer.data),
            data_type=f"{shape.__module__.removeprefix(_PAYLOADS)}:{shape.__name__}",
            notices=tuple(answer.notices),
            commands=(*answer.commands, *next_page(msgspec.structs.replace(invocation, fields=()), answer)),
            exit=answer.exit,
            failed_gates=answer.failed_gates,
            drawn_by=answer.drawn_by,
            meta=page_meta(answer) | answer.meta,
        )

    def restored(self, run: RunDir | None) -> Answer:
        """The data of a run is drawn from its results, so it needs the `run`."""
        module, name = self.data_type.split(":")
        typed = msgspec.convert(self.data, getattr(import_module(_PAYLOADS + module), name))
        return Answer(
            data=typed,
            notices=self.notices,
            commands=self.commands,
            exit=self.exit,
            failed_gates=self.failed_gates,
            drawn_by=self.drawn_by,
            drawn=run_drawing(run, typed) if run and isinstance(typed, RunData) else msgspec.UNSET,
            meta=self.meta,
        )


class Ending(Struct, frozen=True):
    """The answer that a command gave, or else the failure that it ended in."""

    answer: StoredAnswer | None = None
    failure: Failure | None = None

    @property
    def did_the_work(self) -> bool:
        """Whether this is the answer of a command that attempted the run, and saw it to its end."""
        return self.answer is not None and not self.answer.data.get("existing")

    def given_again(self, run: RunDir | None = None) -> Answer:
        if (failure := self.failure) is not None:
            error = EvalctlError(Code(failure.code), failure.message, failure.hint)
            raise error.amend(**msgspec.structs.asdict(failure))
        assert self.answer is not None
        return self.answer.restored(run)


class _AnswerFile(Struct, frozen=True):
    """The content of `.answer.json`. It holds only while the run has the same `stamp`."""

    stamp: list[str]
    ending: Ending


def store_ending(run: RunDir, ending: Ending) -> None:
    write_json(run.answer, _AnswerFile(_stamp(run), ending))


def read_ending(run: RunDir) -> Ending | None:
    """None unless it was stored for this very directory as it is now, by this version.

    So nothing that changes a run has to know of the file, and a copy from elsewhere offers no commands.
    """
    stored = read_if_intact(run.answer, _AnswerFile)
    return stored.ending if stored is not None and stored.stamp == _stamp(run) else None


def _stamp(run: RunDir) -> list[str]:
    found = (file.stat() if file.exists() else None for file in run.defining_files())
    files = (f"{each.st_ino}:{each.st_mtime_ns}:{each.st_size}" if each else "" for each in found)
    return [TOOL_VERSION, run.id, *files]
