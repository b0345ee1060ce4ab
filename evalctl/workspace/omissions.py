"""The parts of a case's solution that an agent could leave out."""

import ast
import difflib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from msgspec import UNSET, Struct

from evalctl.contract.words import clip
from evalctl.files.formats.python_imports import UNPARSABLE, parse_python
from evalctl.files.hashing import short_hash
from evalctl.suites.results.audit import MutantDifference
from evalctl.workspace.scorers.protection import ProtectedPaths
from evalctl.workspace.spec.case_settings import scorer_of_case
from evalctl.workspace.spec.load import LoadedCase
from evalctl.workspace.trees.listing import TreeEntry
from evalctl.workspace.trees.patch import MAX_DIFFED_BYTES, MAX_MATCHED_LINES
from evalctl.workspace.trees.suite_trees import SuiteTree
from evalctl.workspace.trials.resources import RunResources

_QUOTED_LENGTH = 400
_COMMENT_MARKS = {
    **dict.fromkeys((".sh", ".rb", ".pl", ".yaml", ".yml", ".toml"), b"#"),
    **dict.fromkeys((".js", ".mjs", ".jsx", ".ts", ".tsx", ".go", ".rs", ".java", ".c", ".h", ".cpp"), b"//"),
}


class Omission(Struct, frozen=True, kw_only=True):
    """A part of a solution to leave out: a file, or one hunk of it.

    `rest` is the solution without a `file`. For a `hunk`, `rewritten` has the content of its file without it.
    """

    kind: str
    name: str
    description: str
    change: MutantDifference
    rest: SuiteTree
    rewritten: dict[str, bytes] = {}


def omissions(resources: RunResources, case: LoadedCase, solution: SuiteTree) -> Iterator[Omission]:
    """Files first. What no test could notice is no mistake: a comment, or a change to the tests."""
    original = {entry.path: entry for entry in case.fixture.entries}
    test_scorers = (scorer_of_case(e, case.spec) for e in resources.suite.config.scorers if e.name == "tests")
    protections = [ProtectedPaths(e, case.fixture, case.hidden, case.spec.python_path) for e in test_scorers]
    hunks: list[Omission] = []
    for entry in solution.entries:
        path, was = entry.path, original.get(entry.path)
        is_protected = protections and all(protection.covers(path) for protection in protections)
        if entry.kind == "directory" or entry == was or is_protected:
            continue
        old = _text(was, case.fixture.within(resources.snapshot))
        new = _text(entry, solution.within(resources.snapshot))
        if old is not None and new is not None and old != new:
            if _meaning(path, old) == _meaning(path, new):
                continue
            hunks += _hunks(solution, path, old, new)
        change = (
            MutantDifference(path, "changed", "unchanged") if was else MutantDifference(path, "added", UNSET)
        )
        description = f"Applies the solution, except for {path}."
        rest = solution.without(path)
        yield Omission(kind="file", name=path, description=description, change=change, rest=rest)
    yield from hunks


def _text(entry: TreeEntry | None, root: str) -> bytes | None:
    if entry is None or entry.kind != "file" or (entry.size or 0) > MAX_DIFFED_BYTES:
        return None
    content = Path(root, entry.path).read_bytes()
    return None if b"\0" in content or content.count(b"\n") > MAX_MATCHED_LINES else content


def _hunks(solution: SuiteTree, path: str, old: bytes, new: bytes) -> Iterator[Omission]:
    """A hunk is a run of changed lines. It is named by its text, which edits elsewhere leave alone."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    matcher = difflib.SequenceMatcher(None, [x.rstrip() for x in before], [x.rstrip() for x in after])
    # Without its only hunk, a file is the `file` mutant again. Code that cannot be parsed is no agent's work.
    pointless, seen = (_meaning(path, old), _meaning(path, new), None), Counter[str]()
    for tag, old_start, old_stop, start, stop in matcher.get_opcodes():
        kept = before[old_start:old_stop]
        content = b"".join([*after[:start], *kept, *after[stop:]])
        if tag == "equal" or _meaning(path, content) in pointless:
            continue
        wanted, left = _quoted(after[start:stop]), _quoted(kept)
        seen[digest := short_hash([wanted, left])[:6]] += 1
        yield Omission(
            kind="hunk",
            name=f"{path}@{digest}" + (f"#{seen[digest]}" if seen[digest] > 1 else ""),
            description=f"Applies the solution, except for its change at line {start + 1} of {path}.",
            change=MutantDifference(f"{path}:{start + 1}", wanted, left),
            rest=solution,
            rewritten={path: content},
        )


def _quoted(lines: list[bytes]) -> str:
    return clip("\n".join(line.rstrip().decode(errors="replace") for line in lines), _QUOTED_LENGTH)


def _meaning(path: str, content: bytes) -> str | list[bytes] | None:
    """A file without its comments and blank lines. None for Python that cannot be parsed."""
    suffix = PurePosixPath(path).suffix
    if suffix != ".py":
        lines = filter(None, map(bytes.rstrip, content.splitlines()))
        mark = _COMMENT_MARKS.get(suffix)
        return [x for x in lines if not (mark and x.lstrip().startswith(mark)) or x.startswith(b"#!")]
    try:
        return ast.dump(_WithoutDocstrings().visit(parse_python(content, path)))
    except UNPARSABLE:
        return None


class _WithoutDocstrings(ast.NodeTransformer):
    """Removes the docstrings from a Python syntax tree."""

    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node
