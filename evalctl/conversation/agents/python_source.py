"""Finds a Python agent's file without running it, and imports its class when the time comes."""

import importlib
import importlib.util
import inspect
import os
import sys
import traceback
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.contract.suggest import suggestion
from evalctl.files.canon import hash_bytes, short_hash
from evalctl.files.imports import local_imports


class PythonSource(Struct, frozen=True, kw_only=True):
    """With no `module`, `file` is imported by its path."""

    spec: str
    name: str
    file: Path | None
    module: str | None = None


def from_file(path: str, name: str) -> PythonSource:
    file = Path(os.path.normpath(Path(path).absolute()))
    shown = str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)
    source = PythonSource(spec=shown if name == "Agent" else f"{shown}:{name}", name=name, file=file)
    if not os.path.isfile(file):
        near = suggestion(file.name, [other.name for other in file.parent.glob("*.py")])
        raise cannot_start(
            source, f"There is no file at {path}.{near}", "Give --agent the path of a .py file."
        )
    return source


def from_module(module: str, name: str) -> PythonSource:
    source = PythonSource(spec=f"{module}:{name}", name=name, file=_find(module), module=module)
    if source.file is None:
        hint = "Run from the project's root, or install the package into the environment that evalctl is in."
        raise cannot_start(source, f'There is no module named "{module}".', hint)
    return source


def digest(source: PythonSource) -> str | None:
    """Covers the agent's file and the modules beside it that it imports, whatever their line endings."""
    if source.file is None:
        return None
    folder = source.file.parent

    def read(name: str) -> bytes | None:
        try:
            return (folder / name).read_bytes().replace(b"\r\n", b"\n")
        except OSError:
            return None

    return short_hash(
        {name: hash_bytes(code) for name, code in local_imports(source.file.name, read).items()}
    )


def import_agent(source: PythonSource) -> Any:
    try:
        module = _import(source)
    except (Exception, SystemExit) as error:  # noqa: BLE001 (the user's code can raise anything)
        hint = "Fix the import. The agent's dependencies must be installed where evalctl is."
        raise cannot_start(source, f"Importing it raised {describe(error)}", hint) from None
    if not hasattr(module, source.name):
        classes = [name for name, value in vars(module).items() if inspect.isclass(value)]
        agents = [name for name in classes if hasattr(getattr(module, name), "reply")]
        cause = f'It defines no "{source.name}".{suggestion(source.name, agents)}'
        raise cannot_start(source, cause, "Name the class after a colon, as in agent.py:MyAgent.")
    return getattr(module, source.name)


def cannot_start(source: PythonSource, cause: str, hint: str) -> EvalctlError:
    message = f'The agent "{source.spec}" cannot start. {cause}'
    return EvalctlError(Code.AGENT_UNAVAILABLE, message, hint, flag="--agent")


def describe(error: BaseException) -> str:
    """An exception with the last line of the user's own code that it passed through."""
    ours = (str(Path(__file__).parents[1]), sys.base_prefix, sys.prefix, "<frozen")
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(ours)
    ]
    place = f" ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else ""
    said = traceback.format_exception_only(error)
    text = said[0] if not isinstance(error, SyntaxError) else f"SyntaxError: {error}"
    return text.strip() + place


def _find(module: str) -> Path | None:
    """`importlib.util.find_spec` would import the parent packages, and `plan` must run no code."""
    top, *rest = module.split(".")
    try:
        spec = PathFinder.find_spec(top, [str(Path.cwd())])
        if spec is None or spec.origin is None:
            spec = importlib.util.find_spec(top) or spec
    except ValueError:
        return None
    for part in rest:
        if spec is None or spec.submodule_search_locations is None:
            return None
        spec = PathFinder.find_spec(part, list(spec.submodule_search_locations))
    return Path(spec.origin) if spec is not None and spec.has_location and spec.origin else None


def _import(source: PythonSource) -> ModuleType:
    if source.module is not None or source.file is None:
        _search_first(Path.cwd())
        return importlib.import_module(source.module or "")
    root, parts = source.file.parent, [source.file.stem]
    while (root / "__init__.py").is_file():
        root, parts = root.parent, [root.name, *parts]
    _search_first(Path.cwd())
    _search_first(root)
    if len(parts) > 1 and _find(".".join(parts)) == source.file:
        return importlib.import_module(".".join(parts))
    # A name of its own, so that `agent.py` or `openai.py` shadows no other module. Compiling the source
    # here means that a file edited within the second is never run from stale bytecode.
    module = ModuleType(f"evalctl_agent_{short_hash(str(source.file))}")
    module.__file__ = str(source.file)
    sys.modules[module.__name__] = module
    exec(compile(source.file.read_bytes(), source.file, "exec", dont_inherit=True), vars(module))
    return module


def _search_first(folder: Path) -> None:
    if str(folder) in sys.path:
        sys.path.remove(str(folder))
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
