"""A new entry in a suite's `scorers`."""

import json
import re
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.contract.suggest import unknown
from evalctl.files.editing import EditedFile, exclusively
from evalctl.workspace.runners.command_line import program_keys
from evalctl.workspace.scorers import SCORER_NAMES, SCORERS
from evalctl.workspace.scorers.program import verdict_file
from evalctl.workspace.spec.config import SuiteConfig, read_config
from evalctl.workspace.spec.formats import SUITE_FILE, ScorerEntry

_PROGRAM_FLAGS = ("argv", "command", "shell", "timeout")
_TESTS_FLAGS = ("protect", "also_protect", "output_regex")


class ScorerFlags(Struct, frozen=True, kw_only=True):
    """The flags of `scorer add`. Each field is the flag of that name."""

    name: str
    id: str | None = None
    required: bool = False
    advisory: bool = False
    argv: str | None = None
    command: str | None = None
    shell: bool = False
    timeout: int | None = None
    protect: tuple[str, ...] = ()
    also_protect: tuple[str, ...] = ()
    output_regex: str | None = None


def entry_of(flags: ScorerFlags) -> dict[str, Any]:
    """The entry as suite.json will hold it."""
    _check_flags(flags)
    scorer = SCORERS[flags.name]
    given = {"id": flags.id, "timeout_seconds": flags.timeout} | {k: getattr(flags, k) for k in _TESTS_FLAGS}
    entry = {"name": flags.name, "required": not flags.advisory} | {k: v for k, v in given.items() if v}
    if scorer.runs_program:
        entry |= program_keys(flags.argv, flags.command, flags.shell)
    for keys, message in scorer.entry_flaws(msgspec.convert(entry, ScorerEntry)):
        raise bad_value(_flag(str(keys[0]) if keys else "argv"), message, "Correct it, and add it again.")
    return dict(sorted(entry.items()))


def add_scorer(directory: Path, entry: dict[str, Any]) -> tuple[SuiteConfig, bool]:
    """The suite as it was before, and whether the scorer is new to it."""
    wanted = msgspec.convert(entry, ScorerEntry)
    with exclusively(directory):
        config = read_config(directory)
        namesakes = [listed for listed in config.spec.scorers if _identity(listed) == _identity(wanted)]
        if namesakes and wanted not in namesakes:
            raise EvalctlError(
                Code.RUN_CONFLICT,
                f'The suite has the scorer "{namesakes[0].check_name}", with other settings.',
                f"Edit {config.files.name(SUITE_FILE)}"
                + (", or choose another --id." if SCORERS[wanted.name].runs_program else "."),
            )
        if not namesakes:
            _write(config, [*(config.written.get("scorers") or ()), entry])
        return config, not namesakes


def _write(config: SuiteConfig, scorers: list[Any]) -> None:
    file = EditedFile(config.files, SUITE_FILE)
    indent = re.search(r"\n([ \t]+)", file.text)
    written = config.written | {"scorers": scorers}
    file.rewrite(json.dumps(written, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n")


def _identity(entry: ScorerEntry) -> str:
    return verdict_file(entry).lower() if SCORERS[entry.name].runs_program else entry.name


def _check_flags(flags: ScorerFlags) -> None:
    if flags.name not in SCORERS:
        message = f'--name: there is no scorer "{flags.name}".'
        raise unknown(Code.CASE_INVALID, message, flags.name, SCORER_NAMES, flag="--name")
    if flags.required and flags.advisory:
        raise bad_value("--advisory", "this cannot go with --required.", "Remove one of them.")
    if flags.name == "command" and flags.id is None:
        raise bad_value("--id", "a command scorer needs this.", "Name it, as in --id style-check.")
    unusable_flags = (
        *(() if SCORERS[flags.name].runs_program else _PROGRAM_FLAGS),
        *(() if flags.name == "tests" else _TESTS_FLAGS),
    )
    for field in unusable_flags:
        if getattr(flags, field):
            owners = "tests" if field in _TESTS_FLAGS else "tests or --name command"
            raise bad_value(
                _flag(field), f'"{flags.name}" has no use for this.', f"It is for --name {owners}."
            )


def _flag(field: str) -> str:
    return "--" + field.replace("_", "-")
