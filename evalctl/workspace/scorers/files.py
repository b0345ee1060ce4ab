"""The scorers of what a runner left in its workspace."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, ClassVar

from evalctl.files.shape import Flaw
from evalctl.workspace.evidence import WorkspaceEvidence
from evalctl.workspace.scorers.protocol import Scorer, ScorerVerdict, pass_unless, quoted
from evalctl.workspace.spec.formats import ScorerEntry
from evalctl.workspace.trees.caches import names_cache
from evalctl.workspace.trees.listing import changes


class _PathScorer(Scorer):
    """A scorer whose keys of `expect` list paths in the workspace."""

    needs_output = False

    def expect_warnings(self, expect: dict[str, Any]) -> Iterator[Flaw]:
        for key in self.keys:
            for index, path in enumerate(expect.get(key) or ()):
                if {"", ".", ".."}.intersection(path.split("/")):
                    message = f'"{path}" can never match. Write a path as src/app.py, or a folder as src/*.'
                    yield (key, index), message


class FileExistsScorer(_PathScorer):
    """Passes if every path of `files_exist` is in the finished workspace."""

    name = "file-exists"
    words = "The expected files must exist"
    keys: ClassVar[Mapping[str, Any]] = {"files_exist": list[str] | None}

    def particulars(self, case: dict[str, Any]) -> Iterator[str]:
        yield f"These must exist: {quoted(case['expect']['files_exist'])}."

    def judge(self, entry: ScorerEntry, evidence: WorkspaceEvidence) -> ScorerVerdict:
        present = {found.path for found in evidence.after.entries}
        wanted = evidence.expect["files_exist"]
        return pass_unless(
            {"path": path, "why": "expected file missing"} for path in wanted if path not in present
        )


class WorkspaceDiffScorer(_PathScorer):
    """Passes if each glob of `files_changed` matches a change, and none of `files_forbidden` does."""

    name = "workspace-diff"
    words = "The expected files must change, and no forbidden one"
    keys: ClassVar[Mapping[str, Any]] = {
        "files_changed": list[str] | None,
        "files_forbidden": list[str] | None,
    }

    def applies(self, expect: dict[str, Any]) -> bool:
        return True

    def can_fail(self, expect: dict[str, Any]) -> bool:
        return super().applies(expect)

    def expect_warnings(self, expect: dict[str, Any]) -> Iterator[Flaw]:
        yield from super().expect_warnings(expect)
        globs = expect.get("files_forbidden") or ()
        for index, glob in enumerate(globs):
            if glob.startswith("**/") and (top := glob.removeprefix("**/")) not in globs:
                yield ("files_forbidden", index), f'"{glob}" misses the top of the workspace. Add "{top}".'

    def particulars(self, case: dict[str, Any]) -> Iterator[str]:
        if not self.can_fail(case["expect"]):
            yield "This case names none, so any change will do."
        for key, verb in (("files_changed", "must change"), ("files_forbidden", "must not change")):
            if globs := case["expect"].get(key):
                yield f"These {verb}: {quoted(globs)}."

    def judge(self, entry: ScorerEntry, evidence: WorkspaceEvidence) -> ScorerVerdict:
        if not self.can_fail(evidence.expect):
            return ScorerVerdict(ok=True)
        missing = [
            {"path": glob, "why": "expected change missing"}
            for glob in evidence.expect.get("files_changed") or ()
            if not any(fnmatchcase(path, glob) for path in _changed_paths(evidence, glob))
        ]
        forbidden = [{"path": glob, "why": "forbidden path modified"} for glob in violated_globs(evidence)]
        return pass_unless(missing + forbidden)


def violated_globs(evidence: WorkspaceEvidence) -> list[str]:
    """Each glob of `files_forbidden`, once for every changed path that it matches."""
    # A path that could not be listed may hold any change.
    unlisted = set(evidence.after.unreadable).difference(evidence.before.unreadable)
    globs = evidence.expect.get("files_forbidden") or ()
    return [
        glob
        for glob in globs
        for path in unlisted | _changed_paths(evidence, glob)
        if fnmatchcase(path, glob)
    ]


def _changed_paths(evidence: WorkspaceEvidence, glob: str) -> set[str]:
    """Caches count only for a glob that names them."""
    before, after = evidence.before.entries, evidence.after.entries
    return {change.path for change in (changes(before, after) if names_cache(glob) else evidence.changes)}
