"""What tools leave in a workspace as they run. It is nobody's edit."""

import re
from collections.abc import Iterable

from evalctl.workspace.trees.listing import FileChange

_BYTECODE = re.compile(r"(?:^|/)__pycache__/[^/]+\.pyc$")
# Only what each tool writes, so that no other file can hide in a folder of such a name.
_CACHE = re.compile(
    r"""(?:^|/)(?:
        __pycache__(?:/[^/]+\.pyc)?
        | \.(?:pytest|mypy|ruff)_cache(?:/(?:\.gitignore|CACHEDIR\.TAG|README\.md|missing_stubs))?
        | \.pytest_cache/v(?:/cache(?:/(?:lastfailed|nodeids|stepwise))?)?
        | \.(?:mypy|ruff)_cache/\d[\d.]*(?:/.*)?
        | \.hypothesis(?:/(?:\.gitignore|(?:examples|constants|unicode_data|tmp)(?:/.*)?))?
        | node_modules/\.(?:cache|vite|vite-temp)(?:/.*)?
        | \.git/(?:(?:modules|worktrees)/.+/)?index
    )$""",
    re.VERBOSE,
)
_NAMED = re.compile(r"__pycache__|\.py[c\[]|[._]cache|\.hypothesis|\.vite|\.git/.*index")


def is_bytecode(path: str) -> bool:
    return _BYTECODE.search(path) is not None


def is_cache(path: str) -> bool:
    return _CACHE.search(path) is not None


def names_cache(glob: str) -> bool:
    """Whether a suite's glob is meant for such files, as `*.pyc` is."""
    return _NAMED.search(glob) is not None


def edits(changed: Iterable[FileChange]) -> tuple[FileChange, ...]:
    """A link is an edit under any name."""
    return tuple(change for change in changed if change.kind == "symlink" or not is_cache(change.path))
