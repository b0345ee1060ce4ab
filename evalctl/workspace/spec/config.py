"""Reads and checks `suite.json`."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any
from unicodedata import is_normalized

import msgspec
from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Problem, invalid
from evalctl.contract.suggest import nearest, suggestion
from evalctl.files.document import Keys, spell_path
from evalctl.files.formats.json_reader import parse_json
from evalctl.files.formats.json_records import value_spans
from evalctl.files.shape import Flaw, flaws
from evalctl.files.suite_files import SuiteFiles
from evalctl.sandbox.protocol import CONTAINER_KINDS
from evalctl.workspace.runners.command_line import program_flaws
from evalctl.workspace.runners.redaction import pattern_fault
from evalctl.workspace.runners.unreplaced import OF_RUNNERS, OF_SCORERS, unreplaced
from evalctl.workspace.scorers import SCORER_NAMES, SCORERS
from evalctl.workspace.scorers.program import verdict_file
from evalctl.workspace.scorers.protocol import Scorer
from evalctl.workspace.spec.formats import SUITE_FILE, Runner, ScorerEntry, SuiteFile, without_nulls
from evalctl.workspace.spec.unread_keys import keys_of_other_scorers, unread_keys

_NUMBERS = ("timeout_seconds", "max_output_bytes")


class SuiteConfig(Struct, frozen=True, kw_only=True, dict=True):
    """A valid `suite.json`, with the files of its suite.

    `written` is suite.json as parsed. `scorers` are those in force, which are never none.
    """

    files: SuiteFiles
    written: dict[str, Any]
    spec: SuiteFile
    scorers: tuple[ScorerEntry, ...]
    warnings: tuple[Problem, ...]

    def scorers_for(self, expect: dict[str, Any]) -> list[Scorer]:
        """Those in force that give a case a result, each once."""
        return [scorer for scorer in self._in_force.values() if scorer.applies(expect)]

    def has_scorer(self, name: str) -> bool:
        return name in self._in_force

    @cached_property
    def _in_force(self) -> dict[str, Scorer]:
        named = {entry.name for entry in self.scorers}
        return {name: scorer for name, scorer in SCORERS.items() if name in named}


def read_config(directory: Path, *, is_snapshot: bool = False) -> SuiteConfig:
    files = SuiteFiles(directory, is_snapshot=is_snapshot)
    text, name = files.read_text(SUITE_FILE), files.name(SUITE_FILE)
    written = parse_json(text, name)

    def as_problems(found: list[Flaw]) -> list[Problem]:
        return [Problem(name, _line(text, keys), spell_path(keys), message) for keys, message in found]

    plain = _plain(written)
    unknown = list(_unknown_scorers(plain))
    found = flaws(plain, SuiteFile) or list(_flaws(msgspec.convert(plain, SuiteFile)))
    if unknown:
        names = [
            (keys, f"There is no scorer {given!r}.{suggestion(given, SCORERS)}") for keys, given in unknown
        ]
        error = invalid(as_problems(names + found), Code.CASE_INVALID)
        raise error.amend(valid_values=SCORER_NAMES, did_you_mean=nearest(unknown[0][1], SCORER_NAMES))
    if found:
        raise invalid(as_problems(found))
    spec = msgspec.convert(plain, SuiteFile)
    warnings = tuple(as_problems(list(_warnings(plain, spec))))
    scorers = _active_scorers(spec.scorers)
    return SuiteConfig(files=files, written=written, spec=spec, scorers=scorers, warnings=warnings)


def read_scorers(snapshot: Path) -> tuple[ScorerEntry, ...]:
    """Just what grading needs, so that a finished run stays readable even if its suite would be refused."""
    files = SuiteFiles(snapshot, is_snapshot=True)
    plain = _plain(parse_json(files.read_text(SUITE_FILE), files.name(SUITE_FILE)))
    if not isinstance(plain, dict) or next(_unknown_scorers(plain), None):
        raise EvalctlError(Code.SCHEMA_VIOLATION, "its scorers are not valid", "Restore it.")
    listed = tuple(
        ScorerEntry(name=item["name"], id=item.get("id"), required=bool(item.get("required", True)))
        for item in plain.get("scorers") or ()
    )
    return _active_scorers(listed)


def _active_scorers(listed: tuple[ScorerEntry, ...]) -> tuple[ScorerEntry, ...]:
    """Only a scorer that runs a program shows its id in a result, as in upstream evalctl's."""
    every = (ScorerEntry(name=name) for name, scorer in SCORERS.items() if not scorer.runs_program)
    return tuple(e if SCORERS[e.name].runs_program else structs.replace(e, id=None) for e in listed or every)


def _plain(written: Any) -> Any:
    """Without nulls, and with the numbers that upstream evalctl accepts in quotes."""

    def program(part: Any) -> Any:
        part = without_nulls(part)
        for key in _NUMBERS if isinstance(part, dict) else ():
            if isinstance(part.get(key), str) and re.fullmatch("[0-9]{1,18}", part[key]):
                part[key] = int(part[key])
        return part

    plain = without_nulls(written)
    if isinstance(plain, dict) and "runner" in plain:
        plain["runner"] = program(plain["runner"])
    if isinstance(plain, dict) and isinstance(plain.get("scorers"), list):
        plain["scorers"] = list(map(program, plain["scorers"]))
    return plain


def _unknown_scorers(plain: Any) -> Iterator[tuple[Keys, str]]:
    listed = plain.get("scorers") if isinstance(plain, dict) else None
    for index, item in enumerate(listed if isinstance(listed, list) else ()):
        name = item.get("name", "") if isinstance(item, dict) else ""
        if not isinstance(name, str) or name not in SCORERS:
            yield ("scorers", index, "name"), str(name)


def _flaws(spec: SuiteFile) -> Iterator[Flaw]:
    for _, message in program_flaws(spec.runner):
        yield ("runner",), message
    for index, pattern in enumerate(spec.runner.redact_patterns):
        if fault := pattern_fault(pattern):
            yield ("runner", "redact_patterns", index), fault
    if spec.sandbox.kind in CONTAINER_KINDS and not spec.sandbox.image:
        yield ("sandbox",), 'A container needs an "image". Add one.'
    taken = set()
    for index, entry in enumerate(spec.scorers):
        if scorer := SCORERS.get(entry.name):
            yield from ((("scorers", index, *keys), message) for keys, message in scorer.entry_flaws(entry))
        if scorer and scorer.runs_program:
            if (file := verdict_file(entry).lower()) in taken:
                yield ("scorers", index), 'Another scorer has this id. Give each its own "id".'
            taken.add(file)


def decomposed_accents(record: dict[str, Any]) -> Iterator[Flaw]:
    """Programs get this text as it is, so unlike a domain's it is not composed."""
    if not is_normalized("NFC", repr(record)):
        message = (
            "An accent here is a character of its own (NFD), so it does not match or hash as a typed one."
        )
        yield from (((key,), message) for key in record if not is_normalized("NFC", repr(record[key])))


def _warnings(plain: dict[str, Any], spec: SuiteFile) -> Iterator[Flaw]:
    yield from decomposed_accents(plain)
    may_be_read = any(entry.name == "command" for entry in spec.scorers)
    yield from unread_keys(plain, SuiteFile, may_be_read=may_be_read)
    yield from unread_keys(plain["runner"], Runner, ("runner",), may_be_read=may_be_read)
    for index, item in enumerate(plain.get("scorers", ())):
        yield from unread_keys(item, ScorerEntry, ("scorers", index), may_be_read=may_be_read)
        yield from keys_of_other_scorers(item, ("scorers", index))
    yield from ((("runner", "argv", word), why) for word, why in unreplaced(spec.runner.argv, OF_RUNNERS))
    for index, entry in enumerate(spec.scorers):
        yield from (
            (("scorers", index, "argv", word), why) for word, why in unreplaced(entry.argv, OF_SCORERS)
        )
    if spec.runner.stdin not in ("", "task"):
        yield ("runner", "stdin"), 'Only "task" has a meaning here, so the runner gets no input.'


def _line(text: str, keys: Keys) -> int:
    """The line of the value at `keys` in valid JSON, or of its nearest parent that exists."""
    line, text = 1 + text.count("\n", 0, len(text) - len(text.lstrip())), text.lstrip()
    for key in keys:
        if (span := _children(text).get(key)) is None:
            break
        inner_line, start, end = span
        line, text = line + inner_line - 1, text[start:end]
    return line


def _children(value: str) -> dict[str | int, tuple[int, int, int]]:
    """The span of each value directly inside a JSON value, by its key or its index."""
    spans = list(value_spans(value)) if value[0] in "{[" else []
    if value[0] == "[":
        return dict(enumerate(spans))
    return dict(zip((json.loads(value[start:end]) for _, start, end in spans[::2]), spans[1::2], strict=True))
