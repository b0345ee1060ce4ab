"""Makes an agent's imports lead to its own folders, whatever the process has imported before."""

import importlib
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

from evalctl.conversation.agents.python_frameworks import LIBRARY_FOLDERS
from evalctl.runs.modules.watch import claim_for_project

_NEVER_REPLACED = {*sys.stdlib_module_names, "evalctl", "__main__"}


def search_first(folders: Sequence[Path], own_package: str | None) -> None:
    """Put `folders` at the start of `sys.path`, in this order. `own_package` holds the agent."""
    for folder in map(str, reversed(folders)):
        if folder in sys.path:
            sys.path.remove(folder)
        sys.path.insert(0, folder)
    importlib.invalidate_caches()
    own = [folder for folder in folders if folder.name not in LIBRARY_FOLDERS]
    claim_for_project(own, _namesakes(own, own_package))


def _namesakes(folders: Sequence[Path], own_package: str | None) -> Iterator[str]:
    """The imported top-level names under which `folders` hold other code. An agent must get that."""
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        if top in _NEVER_REPLACED or not (file := _file_of(module)):
            continue
        if top == own_package or LIBRARY_FOLDERS.isdisjoint(file.split(os.sep)):  # noqa: PTH206
            stem = name.replace(".", "/")
            places = (f"{folder}/{stem}{end}" for folder in folders for end in ("/__init__.py", ".py"))
            first = next(filter(os.path.isfile, places), file)
            if os.path.realpath(first) != os.path.realpath(file):
                yield top


def _file_of(module: object) -> str | None:
    """`isinstance` or a plain attribute would wake a lazy module."""
    names = object.__getattribute__(module, "__dict__") if issubclass(type(module), ModuleType) else {}
    return file if isinstance(file := names.get("__file__"), str) else None
