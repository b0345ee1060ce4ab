"""Checks one line of `cases.jsonl` against its suite."""

import os
import posixpath
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from evalctl.contract.errors import EvalctlError
from evalctl.contract.suggest import nearest, suggestion
from evalctl.files.document import Keys
from evalctl.files.hashing import short_hash
from evalctl.files.shape import Flaw, flaws
from evalctl.files.suite_files import SuiteFiles
from evalctl.workspace.scorers import EXPECT_KEYS, SCORERS
from evalctl.workspace.scorers.per_test.reporting import lists_tests, scorer_for_lists
from evalctl.workspace.spec.case_settings import PENDING, foreign_settings, setting_flaws
from evalctl.workspace.spec.config import SuiteConfig, decomposed_accents
from evalctl.workspace.spec.formats import CaseRecord, GitFixture, without_nulls
from evalctl.workspace.spec.unread_keys import unread_keys

_PATH_NOUNS = {
    "workspace": "directory",
    "diff": "file",
    "hidden": "directory or patch",
    "solution": "directory or patch",
}


class CheckedCase(Struct, frozen=True, kw_only=True):
    """The outcome of checking one record of the cases file.

    `flaws` make the record invalid, and then `spec` is None.
    `did_you_mean` is the key of `expect` that a misspelt one resembles.
    """

    id: str
    spec: CaseRecord | None = None
    flaws: tuple[Flaw, ...] = ()
    warnings: tuple[Flaw, ...] = ()
    did_you_mean: str | None = None


def hashed_part(record: Any) -> Any:
    """Accepting a mutant or a review changes no hash, and so no default id, which starts a mutant's."""
    if not isinstance(record, dict):
        return record
    return {k: v for k, v in record.items() if k != "accepted_mutants" and (k, v) != ("review", PENDING)}


def case_id(record: Any) -> str:
    given = record.get("id") if isinstance(record, dict) else None
    return short_hash(hashed_part(record)) if given in (None, "") else str(given)


def check_case(record: Any, config: SuiteConfig) -> CheckedCase:
    id, plain = case_id(record), without_nulls(record)
    if not isinstance(plain, dict):
        return CheckedCase(id=id, flaws=(((), 'A case must be a JSON object, with "task" and "workspace".'),))
    foreign = foreign_settings(plain)
    plain = {key: value for key, value in plain.items() if key not in foreign}
    if found := _flaws(plain, CaseRecord):
        return CheckedCase(id=id, flaws=(*found, *unread_keys(plain, CaseRecord, may_be_read=True)))
    if id.isspace() or "\0" in id:
        return CheckedCase(id=id, flaws=((("id",), "No command line can name this id. Use visible text."),))
    spec = msgspec.convert(plain, CaseRecord)
    if found := [
        *_expect_flaws(spec.expect, config),
        *_path_flaws(spec, config),
        *setting_flaws(spec, config),
        *_list_flaws(spec),
    ]:
        close = (nearest(key, EXPECT_KEYS) for key in spec.expect if key not in EXPECT_KEYS)
        return CheckedCase(id=id, flaws=tuple(found), did_you_mean=next(filter(None, close), None))
    unread = unread_keys(plain, CaseRecord, may_be_read=config.has_scorer("command"))
    warnings = (*foreign.values(), *unread, *decomposed_accents(plain), *_warnings(spec, config))
    return CheckedCase(id=id, spec=spec, warnings=warnings)


def nothing_checked(spec: CaseRecord, config: SuiteConfig) -> Iterator[Flaw]:
    if not any(entry.required and SCORERS[entry.name].can_fail(spec.expect) for entry in config.scorers):
        message = "No required scorer checks anything here, so any runner passes. Add an expectation."
        yield ("expect",), message


def _flaws(value: Any, shape: Any, keys: Keys = ()) -> list[Flaw]:
    """msgspec says far sooner that nothing is wrong."""
    try:
        msgspec.convert(value, shape)
    except ValueError:
        return flaws(value, shape, keys)
    return []


def _expect_flaws(expect: dict[str, Any], config: SuiteConfig) -> list[Flaw]:
    found: list[Flaw] = []
    for key, value in expect.items():
        if scorer := EXPECT_KEYS.get(key):
            found += _flaws(value, scorer.keys[key], ("expect", key))
        elif nearest(key, EXPECT_KEYS) or not config.has_scorer("command"):
            found.append((("expect", key), f'No scorer reads "{key}".{suggestion(key, EXPECT_KEYS)}'))
    for scorer in () if found else config.scorers_for(expect):
        found += [(("expect", *keys), message) for keys, message in scorer.expect_flaws(expect)]
    return found


def _list_flaws(spec: CaseRecord) -> Iterator[Flaw]:
    if both := sorted(set(spec.fail_to_pass) & set(spec.pass_to_pass)):
        yield ("pass_to_pass",), f'"{both[0]}" is in fail_to_pass too. Keep it in one of them.'


def _path_flaws(spec: CaseRecord, config: SuiteConfig) -> Iterator[Flaw]:
    workspace = None if isinstance(spec.workspace, GitFixture) else posixpath.normpath(spec.workspace)
    for key, noun in _PATH_NOUNS.items():
        if not (reference := getattr(spec, key)) or isinstance(reference, GitFixture):
            continue
        if fault := _path_fault(config.files, reference, noun):
            yield (key,), fault
        elif key != "workspace" and posixpath.normpath(reference) == workspace:
            yield (key,), "This is the workspace itself, which the runner sees. Use another directory."


@lru_cache(maxsize=256)
def _path_fault(files: SuiteFiles, reference: str, noun: str) -> str | None:
    """Remembered for one reading of a suite, whose cases often share a fixture."""
    try:
        path = files.locate(reference)
    except EvalctlError as error:
        return f'"{reference}": {error.problems[0].message}'
    if (noun != "directory" and os.path.isfile(path)) or (noun != "file" and os.path.isdir(path)):
        return None
    advice = "Write paths with /." if "\\" in reference else "Paths start at the suite's directory."
    return f'There is no {noun} "{reference}". {advice}'


def _warnings(spec: CaseRecord, config: SuiteConfig) -> Iterator[Flaw]:
    for key in spec.expect:
        if (scorer := EXPECT_KEYS.get(key)) and not config.has_scorer(scorer.name):
            yield ("expect", key), f'Nothing checks this, as the suite has no "{scorer.name}" scorer. Add it.'
    for scorer in config.scorers_for(spec.expect):
        yield from ((("expect", *keys), message) for keys, message in scorer.expect_warnings(spec.expect))
    yield from _bare_directories(spec, config)
    if spec.hidden and not config.has_scorer("tests"):
        yield ("hidden",), 'Nothing runs these files, as the suite has no "tests" scorer. Add it.'
    if lists_tests(spec) and scorer_for_lists(config.scorers) is None:
        key = "fail_to_pass" if spec.fail_to_pass else "pass_to_pass"
        yield (key,), 'Nothing checks these, as the suite has no "tests" scorer that reads a report. Add one.'
    yield from nothing_checked(spec, config)


def _bare_directories(spec: CaseRecord, config: SuiteConfig) -> Iterator[Flaw]:
    if isinstance(spec.workspace, GitFixture):
        return
    globs = spec.expect.get("files_forbidden") or ()
    for index, glob in enumerate(globs):
        is_covered = glob.endswith("/") or any(other.startswith(f"{glob}/") for other in globs)
        if not is_covered and os.path.isdir(config.files.locate(spec.workspace) / glob):
            message = f'"{glob}" is a directory, and this forbids no change inside it. Add "{glob}/*".'
            yield ("expect", "files_forbidden", index), message
