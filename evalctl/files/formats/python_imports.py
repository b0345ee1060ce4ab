"""The local modules that a Python file imports, found without running it."""

import ast
import posixpath
import warnings
from collections.abc import Callable, Iterator
from functools import lru_cache

# What the parser raises for a file that is not Python, or that nests too deeply.
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def parse_python(content: bytes, file: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(content, file)


def local_imports(source_path: str, read: Callable[[str], bytes | None]) -> dict[str, bytes]:
    """The content, by path, of a file and of every module beside or below it that it imports at any remove.

    Paths are POSIX paths like `source_path`, and `read` gives None where there is no file. Imports are
    resolved from the source's folder, as they are for a script. A file that does not parse is listed, and
    is taken to import nothing.
    """
    root, entry = posixpath.split(source_path)
    return imports_from_root([entry], read, root)


def imports_from_root(
    entries: list[str], read: Callable[[str], bytes | None], root: str = ""
) -> dict[str, bytes]:
    """As `local_imports`, for files that may lie in packages below the folder that imports start from."""
    found: dict[str, bytes] = {}
    pending, tried = list(entries), set(entries)
    while pending:
        relative = pending.pop()
        path = posixpath.join(root, relative)
        if (content := read(path)) is None:
            continue
        found[path] = content
        fresh = [file for file in _imported_files(content, relative) if file not in tried]
        tried.update(fresh)
        pending += fresh
    return dict(sorted(found.items()))


@lru_cache(maxsize=256)  # A probe asks again in each round.
def _imported_files(content: bytes, relative: str) -> tuple[str, ...]:
    modules = imported_names(content, relative)
    return tuple(dict.fromkeys(file for module in modules for file in module_files(module)))


def imported_names(content: bytes, relative: str) -> Iterator[list[str]]:
    """Each name that may be a module, as its steps from the root."""
    try:
        tree = parse_python(content, relative)
    except UNPARSABLE:
        return
    package = relative.split("/")[:-1]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package) + 1:
            start = package[: len(package) + 1 - node.level] if node.level else []
            module = start + (node.module.split(".") if node.module else [])
            yield from (module if alias.name == "*" else [*module, alias.name] for alias in node.names)


def module_files(module: list[str]) -> Iterator[str]:
    """Importing `a.b` runs `a` too."""
    for length in range(1, len(module) + 1):
        stem = "/".join(module[:length])
        yield from (f"{stem}.py", f"{stem}/__init__.py")
