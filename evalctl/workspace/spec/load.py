"""Reads a workspace suite: its two files, and every directory that they name."""

import os
import posixpath
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Problem, invalid
from evalctl.files.document import spell_path
from evalctl.files.formats.json_reader import parse_json_lines
from evalctl.files.hashing import hash_bytes, hash_value, short_hash
from evalctl.files.limits import MAX_PROBLEMS
from evalctl.files.shape import Flaw
from evalctl.files.suite_files import SuiteFiles, in_snapshot
from evalctl.runs.directory import RunDir
from evalctl.workspace.runners.command_line import suite_paths
from evalctl.workspace.scorers import EXPECT_KEYS, SCORERS
from evalctl.workspace.scorers.per_test.reporting import lists_tests
from evalctl.workspace.spec.cases import check_case, hashed_part
from evalctl.workspace.spec.config import SuiteConfig, read_config
from evalctl.workspace.spec.formats import SUITE_FILE, CaseRecord, GitFixture
from evalctl.workspace.trees.derived import DerivedTrees, PatchTree
from evalctl.workspace.trees.git import GitFailed
from evalctl.workspace.trees.listing import path_and_parents, real_path, with_parents
from evalctl.workspace.trees.suite_trees import SuiteTree, SuiteTreeReader

# How JSON starts when it was indented over several lines.
_SPREAD_OUT = re.compile(r'\s*(?:\[\s*\{|\{ *\n\s*")')
_ANSWERS = ("expect", "hidden", "solution", "accepted_mutants", "fail_to_pass", "pass_to_pass")
_NOT_INPUTS = (*_ANSWERS, "id", "workspace", "diff", "tags", "critical", "description")


class CaseLine(Struct, frozen=True):
    """A valid case. `record` is as written, with its id."""

    number: int
    id: str
    record: dict[str, Any]
    spec: CaseRecord
    warnings: tuple[Flaw, ...]


class LoadedCase(CaseLine, frozen=True):
    """A valid case, with the files that it names listed and hashed."""

    fixture: SuiteTree
    hidden: SuiteTree | None
    solution: SuiteTree | None
    diff: bytes | None
    record_hash: str


class LoadedWorkspaceSuite:
    """A valid workspace suite, with all its files listed and hashed.

    `scripts` are the suite's files that no case claims.
    """

    def __init__(self, config: SuiteConfig) -> None:
        """Reads the cases file, and every directory that it names."""
        self.config, spec, files = config, config.spec, config.files
        lines = _read_lines(config)
        self.name = spec.name or _default_name(files)
        self.runs_scorers = any(SCORERS[entry.name].runs_program for entry in config.scorers)
        answers = [path for line in lines for path in (line.spec.hidden, line.spec.solution) if path]
        fixtures = {line.spec.workspace for line in lines}
        repos = {str(real_path(files.directory / f.repo)) for f in fixtures if isinstance(f, GitFixture)}
        reader = SuiteTreeReader(files, [*answers, *([spec.cases] if spec.hide_expect else [])], repos)
        self._derived = DerivedTrees(files)
        self.cases: dict[str, LoadedCase] = {}
        for line in lines:
            try:
                self.cases[line.id] = self._with_files(line, reader)
            except EvalctlError as error:
                if error.code != Code.CASE_INVALID:
                    raise
                reader.problems += error.problems
        self._runner_paths = suite_paths(spec.runner)
        self._scorer_paths = {
            path
            for entry in (*config.scorers, *filter(None, (line.spec.tests for line in lines)))
            for path in suite_paths(entry)
        }
        paths = (*fixtures, *(line.spec.diff for line in lines))
        given = {posixpath.normpath(path) for path in paths if path and isinstance(path, str)}
        claimed = given - with_parents(self._runner_paths)
        self.scripts = reader.remainder(
            [SUITE_FILE, spec.cases, *claimed], self._runner_paths | self._scorer_paths
        )
        self._directories = (*reader.directories.values(), *self._derived.trees.values())
        self.repositories = tuple(self._derived.repositories.values())
        if reader.problems:
            raise invalid(reader.problems[:MAX_PROBLEMS], Code.CASE_INVALID)

    def _with_files(self, line: CaseLine, reader: SuiteTreeReader) -> LoadedCase:
        spec, files, derived = line.spec, self.config.files, self._derived

        def tree(key: str, fixture: SuiteTree | None = None) -> SuiteTree:
            given = getattr(spec, key)
            try:
                if isinstance(given, GitFixture):
                    return derived.commit(given.repo, given.commit)
                is_patch = fixture is not None and files.locate(given).is_file()
                return derived.patch(given, fixture) if fixture and is_patch else reader.directory(given)
            except GitFailed as failure:
                raise invalid([self.problem(line, ((key,), str(failure)))], Code.CASE_INVALID) from None

        fixture, warnings = tree("workspace"), line.warnings
        if submodules := derived.submodules.get(fixture.reference):
            warnings += ((("workspace",), f"Its submodules are left empty: {', '.join(submodules)}."),)
        return LoadedCase(
            *(line.number, line.id, line.record, spec, warnings),
            fixture=fixture,
            hidden=tree("hidden", fixture) if spec.hidden else None,
            solution=tree("solution", fixture) if spec.solution else None,
            diff=self.config.files.read_bytes(spec.diff) if spec.diff else None,
            record_hash=hash_value(hashed_part(line.record)),
        )

    @cached_property
    def runner_view(self) -> SuiteTree:
        """What the runner finds in `$EVALCTL_SUITE_DIR`: the scripts, less those that only scorers name."""
        scorers_only = self._scorer_paths - with_parents(self._runner_paths)
        return self.scripts.filtered(lambda path: scorers_only.isdisjoint(path_and_parents(path)))

    @cached_property
    def agent_files(self) -> SuiteTree:
        """The files and directories that the runner's command names. They are the agent, and not a case."""
        runner_only = self._runner_paths - self._scorer_paths

        def is_agents(path: str) -> bool:
            named = (
                step for step in path_and_parents(path) if step in runner_only or step in self._scorer_paths
            )
            return next(named, None) in runner_only

        return self.scripts.filtered(is_agents)

    @cached_property
    def _shared_hashes(self) -> tuple[str, str]:
        """The hashes of what every case's inputs and grading have in common."""
        agent = {entry.path for entry in self.agent_files.entries}
        runner_view, scripts = (
            each.filtered(lambda path: path not in agent) for each in (self.runner_view, self.scripts)
        )
        grading = [self.config.scorers, scripts.digest if self.runs_scorers else None]
        if self.config.has_scorer("command"):
            grading += sorted(tree.digest for tree in self._trees_named_by_scorers)
        return hash_value([runner_view.digest, self.config.spec.hide_expect]), hash_value(grading)

    def hashes(self, case: LoadedCase) -> tuple[str, str]:
        """Of what the runner is given, and of what it is held to. Neither depends on where a file is."""
        given = {key: value for key, value in hashed_part(case.record).items() if key not in _NOT_INPUTS}
        diff = None if case.diff is None else hash_bytes(case.diff)
        held_to: list[object] = [case.spec.expect, case.hidden and case.hidden.digest, self._shared_hashes[1]]
        if self.config.has_scorer("command") and case.solution:  # That scorer is given the solution.
            held_to.append(case.solution.digest)
        if lists_tests(case.spec):
            held_to.append([sorted(case.spec.fail_to_pass), sorted(case.spec.pass_to_pass)])
        if case.spec.tests:
            held_to.append(given.pop("tests"))
        return short_hash([given, case.fixture.digest, diff, self._shared_hashes[0]]), short_hash(held_to)

    def runner_record(self, case: LoadedCase) -> dict[str, Any]:
        hidden: tuple[str, ...] = _ANSWERS if self.config.spec.hide_expect else ()
        if isinstance(case.spec.workspace, GitFixture):  # The repository holds the fix.
            hidden += ("workspace",)
        return {key: value for key, value in case.record.items() if key not in hidden}

    def problem(self, case: CaseLine, flaw: Flaw) -> Problem:
        keys, message = flaw
        return Problem(self.config.files.name(self.config.spec.cases), case.number, spell_path(keys), message)

    def copy(self, into: Path) -> None:
        """All of the suite, from where it was read. Raises `FileChanged`."""
        for tree in (self.scripts, *self._directories):
            tree.store(into)
        self.config.files.snapshot(into)

    def copy_for_scorer(self, case: LoadedCase, snapshot: Path, into: str) -> None:
        """The suite less other cases' files, so that a trial's cost does not grow with the suite."""
        case = self.cases[case.id]  # As it is in the snapshot, before any set-up.
        trees = (self.scripts, case.fixture, case.hidden, case.solution, *self._trees_named_by_scorers)
        for tree in filter(None, trees):
            tree.copy(snapshot, tree.within(into))
        patches = (
            getattr(case.spec, key)
            for key in ("hidden", "solution")
            if isinstance(getattr(case, key), PatchTree)
        )
        for reference in filter(None, (SUITE_FILE, self.config.spec.cases, case.spec.diff, *patches)):
            file = Path(into, in_snapshot(reference))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(self.config.files.read_bytes(reference))

    @cached_property
    def _trees_named_by_scorers(self) -> list[SuiteTree]:
        """The directories of cases that a scorer's command names, or names something inside or above."""
        above = with_parents(self._scorer_paths)
        return [
            tree
            for tree in self._directories
            if tree.reference in above or not self._scorer_paths.isdisjoint(path_and_parents(tree.reference))
        ]


def _default_name(files: SuiteFiles) -> str:
    """Its directory's. A snapshot is in another directory, so its run remembers the name."""
    if files.is_snapshot:
        return RunDir(files.directory.parent).record.suite.name
    return Path(os.path.normpath(files.directory.absolute())).name


def _records(config: SuiteConfig, problems: list[Problem]) -> Iterable[tuple[int, Any]]:
    """The lines that are JSON. The others are added to `problems`."""
    files, reference = config.files, config.spec.cases
    try:
        text = files.read_text(reference)
        if _SPREAD_OUT.match(text):
            message = "Each case must be one JSON object on one line, with no list around them."
            problems.append(Problem(files.name(reference), 1, "", message))
        else:
            yield from parse_json_lines(text, files.name(reference))
    except EvalctlError as error:
        problems += error.problems


def count_cases(snapshot: Path) -> int:
    """Reads no fixture."""
    return len(_read_lines(read_config(snapshot, is_snapshot=True)))


def _read_lines(config: SuiteConfig) -> list[CaseLine]:
    reference, problems = config.spec.cases, list[Problem]()
    name, lines, misspelt = config.files.name(reference), dict[str, CaseLine](), None
    if not os.path.lexists(config.files.locate(reference)):
        message = f'There is no such file. Create it, or correct "cases" in {SUITE_FILE}.'
        raise invalid([Problem(name, None, "", message)], Code.SUITE_NOT_FOUND)
    for number, record in _records(config, problems):
        checked = check_case(record, config)
        found = list(checked.flaws)
        if earlier := lines.get(checked.id):
            message = f'Line {earlier.number} has the id "{checked.id}" too. Give each its own.'
            found.append((("id",), message))
        elif checked.spec is not None:
            with_id = record | {"id": checked.id}
            lines[checked.id] = CaseLine(number, checked.id, with_id, checked.spec, checked.warnings)
        problems += [Problem(name, number, spell_path(keys), message) for keys, message in found]
        misspelt = misspelt or checked.did_you_mean
    if problems:
        error = invalid(sorted(problems, key=lambda p: p.line or 0)[:MAX_PROBLEMS], Code.CASE_INVALID)
        raise error.amend(
            did_you_mean=misspelt, valid_values=tuple(sorted(EXPECT_KEYS)) if misspelt else None
        )
    return list(lines.values())
