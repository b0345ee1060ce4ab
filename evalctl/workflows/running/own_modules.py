"""For a process that makes several runs: each imports the project's code afresh."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def own_modules() -> Iterator[None]:
    """Forgets the project's modules that were first imported inside.

    Otherwise `v2/agent.py` would get the `prompts` that `v1/agent.py` had imported from beside itself, and
    a notebook would grade the old code of an agent that has been edited.
    """
    path, known = list(sys.path), set(sys.modules)
    try:
        yield
    finally:
        roots = {Path.cwd(), *(Path(folder) for folder in sys.path if folder not in path)}
        tops = {name for name in sys.modules.keys() - known if _is_in(roots, name)}
        for name in [name for name in sys.modules if name.partition(".")[0] in tops]:
            del sys.modules[name]
        sys.path[:] = path


def _is_in(roots: set[Path], name: str) -> bool:
    """Whether this is a top-level Python module or package of one of these folders."""
    spec = getattr(sys.modules[name], "__spec__", None)
    if spec is None or "." in name:
        return False
    places = map(Path, spec.submodule_search_locations or [spec.origin or ""])
    return any(place.parent in roots and place.name in (name, f"{name}.py") for place in places)
