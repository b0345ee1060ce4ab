"""Keeps secrets, and the folders of the machine that ran the suite, out of a page that is sent on."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_ANY_HOME = r"/(?:home|Users)/[\w.-]+"
_RUNNERS_SCRATCH = r"(?:/[\w.-]+){1,12}/evalctl-scratch-\w+(?:/[0-9a-f]{12})?"
_PACKAGE = Path(__file__).parents[2]

_hidden: ContextVar[re.Pattern[str] | None] = ContextVar("hidden", default=None)


@contextmanager
def redacting(folders: Iterable[str | Path] = (), secrets: Iterable[str] = ()) -> Iterator[None]:
    """Within this, `redacted` hides these, and the project's folder, the home and the installation."""
    own = (Path.cwd(), os.path.expanduser("~"), sys.prefix, _PACKAGE)  # noqa: PTH111 (pathlib may raise)
    names = {str(folder).rstrip("/") for folder in (*folders, *own)} - {"", "/usr"}
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    folder = f"{_RUNNERS_SCRATCH}|{longest_first}|{_ANY_HOME}"
    whole_folder = rf"(?:(?<=file://)|(?<![\w./~-]))(?:{folder})(?![\w-]|\.\w)"
    pattern = re.compile("|".join([*map(re.escape, secrets), whole_folder]))
    token = _hidden.set(_hidden.get() or pattern)
    try:
        yield
    finally:
        _hidden.reset(token)


def redacted(text: str) -> str:
    """`/home/ana/shop/agent.py` becomes `…/agent.py`."""
    pattern = _hidden.get()
    return text if pattern is None else pattern.sub("…", text)
