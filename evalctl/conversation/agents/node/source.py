"""A module agent's files, and what to do when Node cannot load them."""

import os
import re
from pathlib import Path

from evalctl.conversation.agents.files import digest_of, read_code
from evalctl.conversation.agents.node.host import HostExit

_SHAPE = (
    "Its default export must be { name, createSession(ctx) }, or a factory of such an object. "
    "A session is { async reply(message, callTool) }."
)
_RELATIVE_IMPORT = re.compile(rb"""\b(?:from|import|require)\s*\(?\s*["'](\.\.?/[^"'\n\0]+)["']""")
# What Node says of module syntax in a CommonJS file, and of CommonJS names in a module.
_MIXED_UP = re.compile(
    r"Unexpected token 'export'|import statement outside a module|not defined in ES module scope"
)
# Node prints a syntax error's place above the line and its carets.
_SYNTAX_PLACE = re.compile(r"([^/\n]+\.[cm]?[jt]s:\d+)\n.*\n[ \t^]*\n")
_TYPESCRIPT = (".ts", ".mts", ".cts")


def digest(file: Path) -> str:
    return digest_of(_code(file))


def code_files(file: Path) -> list[Path]:
    """A module agent's files, and each package.json above them, which says if a .js file is a module."""
    modules = [Path(os.path.normpath(file.resolve().parent / name)) for name in _code(file)]
    settings = {folder / "package.json" for module in modules for folder in module.parents}
    return [*modules, *filter(os.path.isfile, settings)]


def _code(file: Path) -> dict[str, bytes]:
    """The agent's file and, at any remove, the files that it imports by a relative path."""
    found: dict[str, bytes] = {}
    pending = [file.resolve()]
    root = pending[0].parent
    while pending:
        name = os.path.relpath(path := pending.pop(), root)
        if name not in found and (code := read_code(path)) is not None:
            found[name] = code
            imported = (path.parent / os.fsdecode(relative) for relative in _RELATIVE_IMPORT.findall(code))
            pending += (Path(os.path.realpath(other)) for other in imported)
    return found


def diagnose(file: Path, exited: HostExit) -> tuple[str, str]:
    """Why the module did not load, and what to do about it."""
    is_typescript = file.suffix in _TYPESCRIPT
    if exited.code == "export":
        return "It exports no agent.", _SHAPE
    if exited.code == "commonjs" or _MIXED_UP.search(exited.cause):
        rename = f"Rename it to {file.stem}{'.mts' if is_typescript else '.mjs'}"
        setting = ', or set "type": "module" in package.json' if file.suffix in (".js", ".ts") else ""
        where = "" if file.suffix.startswith(".m") else f"{rename}{setting}. "
        cause = "It is CommonJS, or Node loads it as CommonJS, and evalctl loads only ES modules."
        return cause, f"{where}Use `import` and `export default`, not `require` and `module.exports`."
    if exited.code == "ERR_UNKNOWN_FILE_EXTENSION" and re.search(r'"\.m?ts"', exited.cause):
        version = re.search(r"Node\.js (v\S+)", exited.output)
        cause = f"{f'Node {version[1]}' if version else 'This Node'} cannot load TypeScript."
        return cause, "Use Node 22.18 or later, or compile the agent to a .mjs file."
    places = _SYNTAX_PLACE.findall(exited.output) if "SyntaxError" in exited.cause else []
    place = f" ({places[-1]})" if places and not exited.cause.endswith(f"({places[-1]})") else ""
    return exited.cause + place, "Fix the module, and install the packages that it imports."
