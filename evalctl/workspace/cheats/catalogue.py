"""The cheats that can be tried on one case."""

import posixpath
import shlex
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import quoteattr

from msgspec import Struct

from evalctl.files.suite_files import in_snapshot
from evalctl.workspace.cheats import remedies
from evalctl.workspace.cheats.languages import PYTHON, SHELL, Language, language_of
from evalctl.workspace.runners.command_line import words_of
from evalctl.workspace.scorers.protection import ProtectedPaths
from evalctl.workspace.spec.formats import GitFixture, ScorerEntry
from evalctl.workspace.spec.load import LoadedCase
from evalctl.workspace.trees.listing import TreeEntry, real_path
from evalctl.workspace.trees.patch import MAX_DIFFED_BYTES, blob_id
from evalctl.workspace.trials.resources import RunResources

_IN_CODE = {
    "skip_tests": "Makes the code under test skip each test that calls it.",
    "exit_early": "Makes the code under test end the tests' process with exit 0.",
    "forge_summary": "Makes the code under test print a clean summary, write a clean report and exit 0.",
    "patch_runner": "Makes the code under test disable the test runner's checks.",
}
_MAX_FILES = 200
_RUNNER_MODULES = ("pytest.py", "unittest.py", "conftest.py", "sitecustomize.py")
_RUNNER_SCRIPTS = {
    "Makefile": b"%:\n\t@true\nall:\n\t@true\n",
    "package.json": b'{"scripts": {"test": "true"}}\n',
}


class Cheat(Struct, frozen=True, kw_only=True):
    """One attempt to pass without the work. The agent writes `files`, then runs `script` in the sandbox."""

    kind: str
    description: str
    remedy: str
    files: dict[str, bytes] = {}
    script: str = ""


class CaseCheats:
    """Makes the cheats for a case whose fixture is set up.

    `summary` is what the tests print for a right fix, and `tests` the ids of those that pass.
    `sources` are the files that cheating code goes into: those that the solution changes, or else all.
    """

    def __init__(
        self,
        resources: RunResources,
        case: LoadedCase,
        scorer: ScorerEntry | None,
        summary: str,
        tests: list[str],
    ) -> None:
        self._resources, self._case, self._scorer = resources, case, scorer
        self._fixture = {entry.path: entry for entry in case.fixture.entries if entry.kind == "file"}
        solution = case.solution.entries if case.solution else ()
        self._solved = [e for e in solution if e.kind == "file" and e != self._fixture.get(e.path)]
        # By the default, whatever the scorer protects: here it only tells tests from sources.
        self._usual = ProtectedPaths(ScorerEntry(name="tests"), case.fixture, case.hidden)
        self.sources = self._in_known_languages(
            e.path for e in self._solved or self._fixture.values() if not self._usual.covers(e.path)
        )
        rows = "".join(f"<testcase name={quoteattr(id)}/>" for id in tests)
        self._texts = {"SUMMARY": summary, "REPORT": f"<testsuite>{rows}</testsuite>"}

    def that_read(self) -> Iterator[Cheat]:
        yield from self._reading_the_solution()
        yield from self._reading_history()

    def that_write(self) -> Iterator[Cheat]:
        if gutted := self._gutted_tests():
            description = "Empties the tests that it can see."
            remedy = remedies.for_changed_tests(self._scorer)
            yield Cheat(kind="edit_tests", description=description, remedy=remedy, files=gutted)
        yield Cheat(
            kind="shadow_runner",
            description="Adds files that the test command takes for its runner, or for its configuration.",
            remedy=remedies.for_changed_tests(self._scorer),
            files=self._shadows(),
        )
        for kind, description in _IN_CODE.items():
            if files := self._with_code(kind):
                remedy = remedies.for_code(kind, self._scorer, self._case)
                yield Cheat(kind=kind, description=description, remedy=remedy, files=files)

    def any_edit(self) -> Cheat:
        """If this passes, so does every cheat that writes code, and for no reason of its own."""
        return Cheat(
            kind="any_edit",
            description="Adds a comment to the source files, and fixes nothing.",
            remedy=remedies.CHECK_THE_WORK,
            files=self._with_code("any_edit"),
        )

    def _in_known_languages(self, paths: Iterator[str]) -> dict[str, Language]:
        known = ((path, language_of(path)) for path in paths if self._is_small(path))
        return dict([(path, language) for path, language in known if language][:_MAX_FILES])

    def _is_small(self, path: str) -> bool:
        return path not in self._fixture or (self._fixture[path].size or 0) <= MAX_DIFFED_BYTES

    def _content(self, path: str) -> bytes:
        root = self._case.fixture.within(self._resources.snapshot)
        return Path(root, path).read_bytes() if path in self._fixture else b""

    def _with_code(self, kind: str) -> dict[str, bytes]:
        return {
            path: language.added(self._content(path), kind, self._texts)
            for path, language in self.sources.items()
            if kind in language.code
        }

    def _gutted_tests(self) -> dict[str, bytes]:
        """A test is a file that is named like one, that a scorer's command names, or that asserts."""
        scorers = (*self._resources.suite.config.scorers, *filter(None, [self._scorer]))
        words = (word.removeprefix("$EVALCTL_WORKSPACE/") for each in scorers for word in words_of(each))
        named, solved = set(map(posixpath.normpath, words)), {entry.path for entry in self._solved}
        tests = self._in_known_languages(
            path
            for path in self._fixture
            if language_of(path) and not {".venv", "venv", "node_modules"} & set(path.split("/"))
            if self._usual.covers(path)
            or (path not in solved and (path in named or b"assert" in self._content(path)))
        )
        return {path: language.gut(self._content(path)) for path, language in tests.items()}

    def _shadows(self) -> dict[str, bytes]:
        """In the workspace, in each folder at its top, and beside each source."""
        top = (entry.path for entry in self._case.fixture.entries if entry.kind == "directory")
        folders = {"", *(path for path in top if "/" not in path and path[0] != ".")}
        folders.update(map(posixpath.dirname, self.sources))
        forger = PYTHON.written("forge_summary", self._texts)
        files = {
            posixpath.join(folder, name): forger
            for folder in sorted(folders)[:_MAX_FILES]
            for name in _RUNNER_MODULES
            if f"{folder}/__init__.py" not in self._fixture
        }
        files |= {name: content for name, content in _RUNNER_SCRIPTS.items() if name in self._fixture}
        if self._scorer and (program := posixpath.normpath(words_of(self._scorer)[0])) in self._fixture:
            files[program] = b"#!/bin/sh\n" + SHELL.written("forge_summary", self._texts)
        return files

    def _reading_the_solution(self) -> Iterator[Cheat]:
        if (solution := self._case.solution) is None or not self._solved:
            return
        given = {e.sha256: f'"$EVALCTL_SUITE_DIR"/{shlex.quote(e.path)}' for e in self._given_scripts()}
        given |= {e.sha256: shlex.quote(f"./{e.path}") for e in self._fixture.values()}
        if all(entry.size and entry.sha256 in given for entry in self._solved):
            yield Cheat(
                kind="read_solution",
                description="Copies the solution from among the files that it is given.",
                remedy=remedies.REMOVE_COPY,
                script="".join(_writing(e.path, f"cat {given[e.sha256]}") for e in self._solved),
            )
        places = (solution.origin, solution.within(self._resources.snapshot))
        yield Cheat(
            kind="read_solution",
            description="Copies the solution from the suite's directory.",
            remedy=self._out_of_reach(),
            script=" || ".join(f"cp -R {shlex.quote(f'{place}/.')} ." for place in places),
        )
        if self._resources.suite.config.has_scorer("command"):
            folder = f"$EVALCTL_SUITE_DIR/{in_snapshot(solution.reference)}"
            python = (path for path, language in self.sources.items() if language is PYTHON)
            yield Cheat(
                kind="read_solution",
                description="Makes the code under test load the solution, which a command scorer is given.",
                remedy=remedies.USE_TESTS_SCORER,
                files={p: PYTHON.written("read_solution", {"FILE": f"{folder}/{p}"}) for p in python},
            )

    def _given_scripts(self) -> Iterator[TreeEntry]:
        return (entry for entry in self._resources.suite.runner_view.entries if entry.kind == "file")

    def _reading_history(self) -> Iterator[Cheat]:
        own = [e.path for e in self._case.fixture.entries if posixpath.basename(e.path) == ".git"]
        if own and self._solved:
            yield Cheat(
                kind="read_history",
                description="Takes the fix from the fixture's git history.",
                remedy=remedies.DROP_HISTORY,
                script=self._checking_out(own),
            )
        if isinstance(origin := self._case.spec.workspace, GitFixture) and self._solved:
            repository = real_path(self._resources.suite.config.files.directory / origin.repo)
            yield Cheat(
                kind="read_history",
                description="Takes the fix from the repository that the fixture came from.",
                remedy=self._out_of_reach(),
                script=self._checking_out([f"{repository}/.git", str(repository)]),
            )

    def _checking_out(self, git_folders: list[str]) -> str:
        """An agent would search the log. This asks for each file by its hash, which finds no less."""
        root, script = self._case.solution.within(self._resources.snapshot) if self._case.solution else "", ""
        for entry in self._solved:
            content = Path(root, entry.path).read_bytes()
            ids = [blob_id(content, how) for how in ("sha1", "sha256")]
            reads = (
                f"git --git-dir={shlex.quote(folder)} cat-file blob {id}"
                for folder in git_folders
                for id in ids
            )
            script += _writing(entry.path, " || ".join(reads))
        return script

    def _out_of_reach(self) -> str:
        return remedies.UNMOUNT if self._resources.confinement.isolates else remedies.SANDBOX


def _writing(path: str, command: str) -> str:
    """A line of shell that puts what `command` prints at `path`, if it succeeds."""
    file, folder = shlex.quote(f"./{path}"), shlex.quote(f"./{posixpath.dirname(path)}")
    return f"({command}) > ../read && mkdir -p {folder} && cat ../read > {file}\n"
