"""The files that a deployed agent is made of, as far as they can be found without running it."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from evalctl.conversation.agents.deployed.format import AgentFile
from evalctl.conversation.agents.exchange import cannot_start
from evalctl.conversation.agents.files import NODE_SUFFIXES, read_code
from evalctl.conversation.agents.node import source as node_source
from evalctl.files.formats.python_imports import imports_from_root

# Any other file that a command names may be one that it writes, such as its log.
_SCRIPT_SUFFIXES = (".sh", ".bash", ".rb", ".pl", ".php", ".go", ".java", ".jar")
# As in `python -m shop.app` and `uvicorn shop.app:api`.
_MODULE = re.compile(r"([A-Za-z_]\w*(?:\.\w+)*)(?::[\w.()]+)?", re.ASCII)


def agent_code(file: Path, shown: str, spec: AgentFile) -> dict[str, bytes]:
    """The content of each file that the agent is made of, by its path from the agent file's folder."""
    folder = file.parent
    # A word with a space in it may be a command line for a shell.
    words = [part for word in map(str, spec.start or ()) for part in dict.fromkeys([word, *word.split()])]
    found = [file, *(path for word in words for path in _named_by(word, folder, word is words[0]))]
    for pattern in spec.files:
        if not (matches := list(_matching(folder, pattern))):
            hint = "Write it from the folder of the agent file, or remove it."
            raise cannot_start(shown, f'"{pattern}" in its `files` matches no file.', hint)
        found += matches
    code = {os.path.relpath(path, folder): read_code(path) for path in found}
    return {name: content for name, content in sorted(code.items()) if content is not None}


def _named_by(word: str, folder: Path, is_program: bool) -> list[Path]:
    path = folder / word
    if os.path.isabs(word) or "\0" in word:  # noqa: PTH117 (the word may be no path at all)
        return []
    if word.endswith(".py"):
        return _python_files(path.parent, [path.name], folder)
    if word.endswith(NODE_SUFFIXES) and os.path.isfile(path):
        real = folder.resolve()
        modules = (each for each in node_source.code_files(path) if each.is_relative_to(real))
        return [folder / each.relative_to(real) for each in modules]
    # A program further down may be the interpreter of a virtual environment, which no other machine has.
    if word.endswith(_SCRIPT_SUFFIXES) or (is_program and word.startswith("./") and word.count("/") == 1):
        return [path]
    if module := _MODULE.fullmatch(word):
        steps = module[1].split(".")
        stem = "/".join(steps)
        packages = [f"{'/'.join(steps[:depth])}/__init__.py" for depth in range(1, len(steps) + 1)]
        return _python_files(folder, [f"{stem}.py", f"{stem}/__main__.py", *packages], folder)
    return []


def _python_files(root: Path, entries: list[str], folder: Path) -> list[Path]:
    """With what they import from beside them, or from the agent file's folder."""
    found: list[Path] = []

    def read(name: str) -> bytes | None:
        for path in (root / name, folder / name):
            if (code := read_code(path)) is not None:
                found.append(path)
                return code
        return None

    imports_from_root(entries, read)
    return found


def _matching(folder: Path, pattern: str) -> Iterator[Path]:
    """A folder stands for all that it holds, but for hidden files and what running the agent leaves there."""
    for name in glob.iglob(pattern, root_dir=folder, recursive=True):  # noqa: PTH207 (it skips hidden files)
        inside = glob.iglob("**", root_dir=folder / name, recursive=True)  # noqa: PTH207
        for path in (folder / name, *(folder / name / each for each in inside)):
            if os.path.isfile(path) and "__pycache__" not in path.parts:
                yield path
