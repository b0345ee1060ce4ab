"""What a case may set for itself: `setup`, `env`, `tests`, `timeout_seconds` and `review`.

A suite may have used these names for its own runner or scorer. So a value of another shape is no error: it
stays in the record, evalctl does not act on it, and a warning says so.
"""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import structs

from evalctl.files.shape import Flaw
from evalctl.workspace.runners.command_line import program_flaws
from evalctl.workspace.spec.config import SuiteConfig
from evalctl.workspace.spec.formats import CaseProgram, CaseRecord, ScorerEntry, Seconds

PENDING = "pending"
_PROGRAM = 'an object with "argv", or with "command" and "shell": true'
_SHAPES = {
    "setup": _PROGRAM,
    "tests": _PROGRAM,
    "env": "an object whose values are text",
    "timeout_seconds": "a number above 0",
    "review": f'"{PENDING}"',
}
_TYPES: dict[str, Any] = {"env": dict[str, str], "timeout_seconds": Seconds}
_VARIABLE_NAME = re.compile(r"(?!EVALCTL_)[A-Za-z_][A-Za-z0-9_]*")


def is_setting(key: str, value: Any) -> bool:
    """Whether this is one of the five keys, with a value that evalctl acts on."""
    if key == "review":
        return bool(value == PENDING)
    if key in _TYPES:
        try:
            msgspec.convert(value, _TYPES[key])
        except ValueError:
            return False
        return True
    return key in _SHAPES and isinstance(value, dict) and ("argv" in value or "command" in value)


def foreign_settings(record: dict[str, Any]) -> dict[str, Flaw]:
    """The warning for each of the five keys that has a value of another shape."""
    return {
        key: ((key,), f'evalctl ignores this, since it reads "{key}" only as {shape}.')
        for key, shape in _SHAPES.items()
        if key in record and not is_setting(key, record[key])
    }


def setting_flaws(spec: CaseRecord, config: SuiteConfig) -> Iterator[Flaw]:
    for key, program in (("setup", spec.setup), ("tests", spec.tests)):
        yield from (((key,), message) for _, message in (program_flaws(program) if program else ()))
    if spec.tests and sum(entry.name == "tests" for entry in config.scorers) != 1:
        yield ("tests",), 'This replaces the command of the "tests" scorer, so the suite needs exactly one.'
    for name, value in spec.env.items():
        if not _VARIABLE_NAME.fullmatch(name):
            yield ("env", name), "Use letters, digits and '_'. Names that start with EVALCTL_ are taken."
        elif "\0" in value:
            yield ("env", name), "A variable cannot hold a NUL character."


def scorer_of_case(entry: ScorerEntry, spec: CaseRecord) -> ScorerEntry:
    """A scorer of the suite, with the case's own test command if it has one."""
    return with_command(entry, spec.tests) if spec.tests and entry.name == "tests" else entry


def with_command(entry: ScorerEntry, own: CaseProgram) -> ScorerEntry:
    return structs.replace(
        entry,
        argv=own.argv,
        command=own.command,
        shell=own.shell,
        timeout_seconds=own.timeout_seconds or entry.timeout_seconds,
        network=entry.network if own.network is None else own.network,
    )


def programs_of_case(spec: CaseRecord) -> list[ScorerEntry]:
    """Its `setup` and `tests` as scorers, whose rights they have: no network unless they ask."""
    return [with_command(ScorerEntry(name="tests"), own) for own in (spec.setup, spec.tests) if own]
