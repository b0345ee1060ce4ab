"""The files that hold an agent's code."""

import os
from collections.abc import Mapping
from pathlib import Path

from evalctl.contract.suggest import suggestion
from evalctl.conversation.agents.exchange import Role, cannot_start
from evalctl.files.hashing import hash_bytes, short_hash

# The CommonJS suffixes are here so that they get the bridge's error, which says what to do.
NODE_SUFFIXES = (".mjs", ".js", ".mts", ".ts", ".cjs", ".cts")


def locate(path: str, role: Role = "agent") -> tuple[Path, str]:
    """The file, and the one spelling of its path that a run records."""
    file = Path(os.path.normpath(Path(path).absolute()))
    shown = str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)
    if not os.path.isfile(file):
        others = file.parent.glob(f"*{file.suffix}") if os.path.isdir(file.parent) else ()
        cause = f"There is no file at {path}.{suggestion(file.name, [other.name for other in others])}"
        raise cannot_start(shown, cause, f"Name the {role} by the path of a {file.suffix} file.", role)
    return file, shown


def read_code(file: Path) -> bytes | None:
    """A source file's bytes, the same whatever its line endings. None where there is no file to read."""
    try:
        return file.read_bytes().replace(b"\r\n", b"\n") if os.path.isfile(file) else None
    except OSError:
        return None


def digest_of(code: Mapping[str, bytes]) -> str:
    return short_hash({name: hash_bytes(content) for name, content in code.items()})
