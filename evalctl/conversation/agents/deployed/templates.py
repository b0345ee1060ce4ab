"""`$name`, `${name}` and `env:VARIABLE` in an agent file.

Only the file's own text is scanned. What a name holds is data, and is not looked at again.
"""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from evalctl.contract.credentials import ENV_PREFIX
from evalctl.domain.world.values import MISSING, as_text, leaves, lookup
from evalctl.files.document import Keys

Names = Mapping[str, Any]

WORLD_NAMES = ("world_url", "mcp_url")
PROCESS_NAMES = ("port", *WORLD_NAMES)
TRIAL_NAMES = ("session", "context", "now", *PROCESS_NAMES)
TURN_NAMES = ("message", "messages", *TRIAL_NAMES)

# Only `context` has fields, so the dot in `$world_url.` or `$session.json` is text.
_REFERENCE = re.compile(r"\$\$|\$\{([^{}]*)\}|\$(context(?:\.\w+)*\b|[A-Za-z_]\w*)", re.ASCII)
_WHOLE_VARIABLE = re.compile(rf"{ENV_PREFIX} ?(\w+)", re.ASCII)


def references(written: Any) -> Iterator[tuple[Keys, str]]:
    """Each `name`, `context.field` or `env:VARIABLE` that a value refers to, with its place."""
    for keys, leaf in leaves(written):
        if isinstance(leaf, str):
            found = _REFERENCE.finditer(_braced(leaf))
            yield from ((keys, _meant(each)) for each in found if each[0] != "$$")


def uses(written: Any, *names: str) -> bool:
    return any(reference in names for _, reference in references(written))


def variables(written: Any) -> list[str]:
    """The environment variables that a value refers to."""
    return [name.removeprefix(ENV_PREFIX) for _, name in references(written) if name.startswith(ENV_PREFIX)]


def fill(written: Any, names: Names) -> Any:
    """A value with its references filled in.

    A value that is one reference keeps its type, and is left out of its map or list if it is MISSING.
    """
    if isinstance(written, dict):
        return {key: new for key, item in written.items() if (new := fill(item, names)) is not MISSING}
    if isinstance(written, list):
        return [new for item in written if (new := fill(item, names)) is not MISSING]
    if not isinstance(written, str):
        return written
    whole = _REFERENCE.fullmatch(_braced(written))
    return _value(whole, names) if whole else fill_text(written, names)


def fill_text(written: Any, names: Names) -> str:
    return _REFERENCE.sub(lambda found: as_text(_value(found, names)), _braced(as_text(written)))


def fill_url(written: str, names: Names) -> str:
    """A URL with its references filled in.

    A name's value is percent-encoded. A variable's is not, since it may be the start of the URL.
    """

    def text(found: re.Match[str]) -> str:
        value = as_text(_value(found, names))
        is_literal = found[0] == "$$" or _meant(found).startswith(ENV_PREFIX)
        return value if is_literal else quote(value, safe="", errors="replace")

    return _REFERENCE.sub(text, _braced(written))


def _braced(text: str) -> str:
    whole = _WHOLE_VARIABLE.fullmatch(text)
    return f"${{{ENV_PREFIX}{whole[1]}}}" if whole else text


def _meant(found: re.Match[str]) -> str:
    return found[2] or found[1].strip()


def _value(found: re.Match[str], names: Names) -> Any:
    if found[0] == "$$":
        return "$"
    if (meant := _meant(found)).startswith(ENV_PREFIX):
        return os.environ.get(meant.removeprefix(ENV_PREFIX), "").strip()
    return lookup(dict(names), meant)
