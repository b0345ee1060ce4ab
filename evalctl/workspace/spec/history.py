"""Finds what a fixture's own `.git` gives away: the solution, the hidden tests, or commits after its own."""

import posixpath
from collections.abc import Iterator

from evalctl.contract.words import count
from evalctl.files.shape import Flaw
from evalctl.suites.results.lint import Severity
from evalctl.workspace.spec.load import LoadedCase
from evalctl.workspace.trees.git import GitFailed, Repository

_REMEDY = 'Write "workspace": {"repo": PATH, "commit": HASH}, which has no history, or remove it.'


def history_flaws(case: LoadedCase) -> Iterator[tuple[Severity, Flaw]]:
    """A branch, a stash, the reflog and an object that nothing names are all within an agent's reach."""
    for entry in case.fixture.entries:
        if entry.kind != "directory" or posixpath.basename(entry.path) != ".git":
            continue
        try:
            repository = Repository(case.fixture.origin / posixpath.dirname(entry.path))
            answer, later = next(_answers_in(repository, case), None), _later_commits(repository)
        except GitFailed as failure:
            yield (
                "warning",
                (("workspace",), f"Its {entry.path} may hold the fix, and cannot be read: {failure}"),
            )
            continue
        if answer:
            yield (
                "error",
                (("workspace",), f"Its {entry.path} holds {answer}, for any agent to read. {_REMEDY}"),
            )
        elif later:
            held = f"{count(later, 'commit')} outside the history of HEAD, where the fix may be"
            yield "warning", (("workspace",), f"Its {entry.path} holds {held}. {_REMEDY}")


def _answers_in(repository: Repository, case: LoadedCase) -> Iterator[str]:
    """Content that the fixture has anyway, under any name, is no secret."""
    known = {entry.sha256 for entry in case.fixture.entries}
    for noun, tree in (("the solution's", case.solution), ("the hidden", case.hidden)):
        for entry in tree.entries if tree else ():
            if tree and entry.size and entry.sha256 not in known:
                blob = repository.run("hash-object", "--no-filters", "--", str(tree.origin / entry.path))
                if b"missing" not in repository.run("cat-file", "--batch-check", stdin=blob):
                    yield f"{noun} {entry.path}"


def _later_commits(repository: Repository) -> int:
    kinds = repository.run("cat-file", "--batch-all-objects", "--batch-check=%(objecttype)").split()
    return kinds.count(b"commit") - int(
        repository.run("rev-list", "--count", "--ignore-missing", "HEAD", "--")
    )
