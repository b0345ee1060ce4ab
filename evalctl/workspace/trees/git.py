"""Runs git to read a repository. It starts none of that repository's programs, and reaches no network."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

_LINK, _SUBMODULE, _EXECUTABLE = "120000", "160000", "100755"
_BLOBS_AT_ONCE = 500
# A partial clone would fetch what it lacks, by a command that its own configuration names.
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1", "GIT_NO_REPLACE_OBJECTS": "1"}
_NO_REPOSITORY = {"GIT_DIR": os.devnull, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
# git ends its own lines with LF, even in the patch of a file whose lines end in CRLF.
_SAVED_WITH_CRLF = re.compile(rb"^(?:diff --git |@@ -).*\r$", re.MULTILINE)
# With `diff.noprefix`, git would take a new file's first folder for `a/`, and write it somewhere else.
_NO_PREFIXES = re.compile(rb"^diff --git (.+) \1\r?$", re.MULTILINE)


class GitFailed(Exception):
    """git is missing, or refused. The text says why, as a sentence."""


class GitFile(Struct, frozen=True):
    """One file, link or submodule of a commit."""

    mode: str
    blob: str
    path: str


class Repository:
    """The repository at a path, which is the top of a work tree, or a bare one."""

    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.realpath(path))
        if not self.path.is_dir():
            raise GitFailed(f"There is no directory {path}. Clone the repository there.")
        self.git_directory = self.path / os.fsdecode(self.run("rev-parse", "--git-common-dir").strip())

    def run(self, *words: str, stdin: bytes = b"") -> bytes:
        """git does not look above `path`, so a plain folder is never taken for the repository around it."""
        return _git(words, self.path, stdin, {"GIT_CEILING_DIRECTORIES": str(self.path.parent)})

    def resolve(self, revision: str) -> str:
        """The full hash of the commit that `revision` names."""
        try:
            return (
                self.run("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
                .decode()
                .strip()
            )
        except (GitFailed, ValueError):
            raise GitFailed(f'{self.path} has no commit "{revision}". Fetch it, or correct it.') from None

    def files(self, commit: str) -> list[GitFile]:
        found = []
        for row in filter(None, self.run("ls-tree", "-r", "-z", "--full-tree", commit).split(b"\0")):
            facts, _, path = os.fsdecode(row).partition("\t")
            if not {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/")):
                raise GitFailed(f'The commit holds the path "{path}", which git itself would not check out.')
            mode, _, blob = facts.split()
            found.append(GitFile(mode, blob, path))
        return found

    def export(self, commit: str, target: Path, written: dict[tuple[str, str], Path]) -> list[str]:
        """Writes a commit's files as they are stored, and returns its submodules, which stay empty.

        `git archive` would drop what is marked `export-ignore`, which is often the tests. `written` remembers
        the files of earlier exports by mode and blob, so that what commits share takes its room once.
        """
        files = self.files(commit)
        target.mkdir(parents=True)
        for file in files:  # All before any link, so that nothing is written through one.
            folder = target / file.path if file.mode == _SUBMODULE else (target / file.path).parent
            folder.mkdir(parents=True, exist_ok=True)
        new = []
        for file in files:
            if (file.mode, file.blob) in written:
                os.link(written[file.mode, file.blob], target / file.path)
            elif file.mode != _SUBMODULE:
                new.append(file)
        for file, content in zip(new, self._contents(new), strict=True):
            path = target / file.path
            if file.mode == _LINK:
                path.symlink_to(os.fsdecode(content))
                continue
            with path.open("xb") as opened:
                opened.write(content)
            path.chmod(0o755 if file.mode == _EXECUTABLE else 0o644)
            written[file.mode, file.blob] = path
        return [file.path for file in files if file.mode == _SUBMODULE]

    def _contents(self, files: list[GitFile]) -> Iterator[bytes]:
        for first in range(0, len(files), _BLOBS_AT_ONCE):
            batch = files[first : first + _BLOBS_AT_ONCE]
            output = self.run("cat-file", "--batch", stdin="".join(f"{f.blob}\n" for f in batch).encode())
            position = 0
            for file in batch:
                start = output.index(b"\n", position) + 1
                size = output[position:start].split()[-1]
                if not size.isdigit():
                    raise GitFailed(f'The repository lacks the content of "{file.path}". Use a full clone.')
                yield output[start : start + int(size)]
                position = start + int(size) + 1


def as_git_wrote_it(patch: bytes) -> bytes:
    """Undoes what an editor or a checkout does: a byte order mark, CRLF, and a last line with no end."""
    patch = patch.removeprefix(b"\xef\xbb\xbf")
    patch = patch.replace(b"\r\n", b"\n") if _SAVED_WITH_CRLF.search(patch) else patch
    return patch if patch.endswith(b"\n") else patch + b"\n"


def patched_paths(patch: bytes, folder: Path) -> set[str]:
    """Every path that a patch reads or writes. git lists a renamed file's old name only in reverse."""
    listings = (_apply(patch, folder, "--numstat", "-z", *way) for way in ((), ("--reverse",)))
    return {os.fsdecode(row).split("\t", 2)[-1] for each in listings for row in each.split(b"\0") if row}


def apply_patch(patch: bytes, folder: Path) -> None:
    """git refuses a path that leaves the folder, by `..` or through a link."""
    _apply(patch, folder)


def _apply(patch: bytes, folder: Path, *flags: str) -> bytes:
    strip = ("-p0",) if _NO_PREFIXES.search(patch) else ()
    return _git(("apply", "--whitespace=nowarn", *strip, *flags, "-"), folder, patch, _NO_REPOSITORY)


def _git(words: Iterable[str], folder: Path, stdin: bytes, variables: dict[str, str]) -> bytes:
    """A hook's `GIT_DIR` is left out, or it would choose the repository."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith("GIT_CONFIG")}
    command = ["git", "-c", "core.fsmonitor=false", "--literal-pathspecs", *words]
    environment = kept | _OFFLINE | {"LC_ALL": "C"} | variables
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, input=stdin, capture_output=True, check=False
        )
    except OSError as error:
        raise GitFailed(f"git cannot be started: {error.strerror}. Install it.") from None
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines()[:3]
        said = "; ".join(line.removeprefix("fatal: ").removeprefix("error: ").rstrip(".") for line in lines)
        raise GitFailed(f"git says: {said}.")
    return done.stdout
