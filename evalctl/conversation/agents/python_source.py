"""Finds the file of a Python agent or caller without running it, and later imports its class."""

import importlib
import importlib.util
import inspect
import sys
import sysconfig
import traceback
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from msgspec import Struct

from evalctl.contract.suggest import suggestion
from evalctl.conversation.agents.exchange import Role, cannot_start
from evalctl.conversation.agents.files import digest_of, locate, read_code
from evalctl.conversation.agents.python_frameworks import (
    HOW_TO_CONNECT,
    LIBRARY_FOLDERS,
    framework_class,
    refuse_framework_agent,
)
from evalctl.conversation.agents.python_path import search_first
from evalctl.files.formats.python_imports import imports_from_root
from evalctl.files.hashing import short_hash
from evalctl.runs import exit_guard
from evalctl.runs.modules.watch import import_file


class PythonSource(Struct, frozen=True, kw_only=True):
    """Where the class of a Python agent or caller is defined.

    With no `module`, `file` is imported by its path.
    """

    spec: str
    name: str
    file: Path | None
    module: str | None = None
    role: Role = "agent"


def from_file(path: str, name: str | None, role: Role = "agent") -> PythonSource:
    """Without a name, the class is `Agent` or `Caller`."""
    (file, shown), usual = locate(path, role), role.title()
    spec = shown if name in (None, usual) else f"{shown}:{name}"
    return PythonSource(spec=spec, name=name or usual, file=file, role=role)


def from_module(module: str, name: str, role: Role = "agent") -> PythonSource:
    source = PythonSource(
        spec=f"{module}:{name}", name=name, file=_find(module, Path.cwd()), module=module, role=role
    )
    if source.file is None:
        hint = "Run from the project's root, or install the package into the environment that evalctl is in."
        raise cannot_start(source.spec, f'There is no module named "{module}".', hint, role)
    return source


def from_class(agent: Any, role: Role = "agent") -> PythonSource:
    name = getattr(agent, "__qualname__", type(agent).__qualname__)
    file = None
    with suppress(TypeError, OSError):  # A class defined in a notebook has no file.
        file = Path(inspect.getfile(agent))
    spec = f"{getattr(agent, '__module__', '__main__')}:{name}"
    return PythonSource(spec=spec, name=name, file=file if file and file.is_file() else None, role=role)


def digest(source: PythonSource) -> str | None:
    if source.file is None:
        return None
    return digest_of({name: code for name, (_, code) in _code(source.file, source.module).items()})


def code_files(source: PythonSource) -> list[Path]:
    return [] if source.file is None else [file for file, _ in _code(source.file, source.module).values()]


def _code(file: Path, module: str | None) -> dict[str, tuple[Path, bytes]]:
    """The agent's file and what it imports from its own package, its folder or the project."""
    root, parts = _package_of(file, module)
    entry = file.relative_to(root).as_posix()
    found = {}

    def read(name: str) -> bytes | None:
        is_library = root.name in LIBRARY_FOLDERS and name != entry and not name.startswith(f"{parts[0]}/")
        for path in (Path(name),) if is_library else (root / name, Path(name)):
            if (code := read_code(path)) is not None:
                found[name] = path, code
                return code
        return None

    # Importing a module of a package runs each __init__.py on the way to it.
    packages = [f"{'/'.join(parts[:depth])}/__init__.py" for depth in range(1, len(parts))]
    imports_from_root([entry, *packages], read)
    return found


def import_class(source: PythonSource) -> Any:
    role = source.role
    try:
        module = _import(source)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # noqa: BLE001 (the user's code can raise anything)
        hint = f"Fix the import. The {role}'s dependencies must be installed where evalctl is."
        raise cannot_start(source.spec, f"Importing it raised {describe(error)}", hint, role) from None
    defined = dict(vars(module))
    agents = [name for name, value in defined.items() if inspect.isclass(value) and hasattr(value, "reply")]
    hint = f"Name the class after a colon, as in {role}.py:{agents[0] if agents else f'My{role.title()}'}."
    if not hasattr(module, source.name):
        cause = f'It defines no "{source.name}".{suggestion(source.name, agents)}'
        is_unwrapped = role == "agent" and not agents and any(map(framework_class, defined.values()))
        raise cannot_start(source.spec, cause, HOW_TO_CONNECT if is_unwrapped else hint, role)
    if (
        agents and role == "agent"
    ):  # The framework's class has the default name, and the file's own has another.
        refuse_framework_agent(source.spec, source.name, getattr(module, source.name), hint)
    return getattr(module, source.name)


def describe(error: BaseException) -> str:
    """An exception with the last line of the user's own code that it passed through."""
    packages = Path(__file__).parents[1], Path(exit_guard.__file__).parent
    ours = (*map(str, packages), sysconfig.get_path("stdlib"), "<frozen")
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(ours) and LIBRARY_FOLDERS.isdisjoint(Path(frame.filename).parts)
    ]
    place = f" ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else ""
    said = traceback.format_exception_only(error)
    text = said[0] if not isinstance(error, SyntaxError) else f"SyntaxError: {error}"
    return text.strip() + place


def _package_of(file: Path, module: str | None = None) -> tuple[Path, list[str]]:
    """The folder that a file's absolute imports start from, and the steps of its name from there."""
    root, parts = file.parent, [] if file.stem == "__init__" else [file.stem]
    steps = module.count(".") + 1 if module else 1
    while root != root.parent and (len(parts) < steps or (not module and (root / "__init__.py").is_file())):
        root, parts = root.parent, [root.name, *parts]
    return root, parts


def _find(module: str, first: Path | None = None) -> Path | None:
    """A module's file, in the folder `first` or else where an import would look.

    `importlib.util.find_spec` would import the parent packages, and `plan` must run no code.
    """
    folders = [str(first)] if first else []
    top, *rest = module.split(".")
    try:
        spec = PathFinder.find_spec(top, folders)
        if spec is None or spec.origin is None:
            usual = importlib.util.find_spec(top)
            is_namespace = spec is not None and (usual is None or usual.origin is None)
            spec = PathFinder.find_spec(top, [*folders, *sys.path]) if is_namespace else usual
    except ValueError:
        return None
    for part in rest:
        if spec is None or spec.submodule_search_locations is None:
            return None
        spec = PathFinder.find_spec(part, list(spec.submodule_search_locations))
    return Path(spec.origin) if spec is not None and spec.has_location and spec.origin else None


def _import(source: PythonSource) -> ModuleType:
    if source.module is not None or source.file is None:
        search_first([Path.cwd()], (source.module or "").partition(".")[0])
        return importlib.import_module(source.module or "")
    root, parts = _package_of(source.file)
    is_in_package = root != source.file.parent
    search_first([root, Path.cwd()], parts[0] if is_in_package else None)
    if is_in_package and _find(".".join(parts)) == source.file:
        return importlib.import_module(".".join(parts))
    # A name of its own, so that `agent.py` or `openai.py` shadows no other module.
    return import_file(f"evalctl_agent_{short_hash(str(source.file))}", source.file)
