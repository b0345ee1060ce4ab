"""The YAML of a suggestion."""

import json
import re
from typing import Any

_WORD = re.compile(r"(?!(?:true|false|null|yes|no|on|off)$)[a-z_$][\w.+-]*", re.ASCII | re.IGNORECASE)


def flow(value: Any) -> str:
    """YAML on one line, in which only plain words go without quotes."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if isinstance(value, str) and _WORD.fullmatch(value):
        return value
    if isinstance(value, str) and "\\" in value and value.isprintable():  # A pattern reads best unescaped.
        return "'" + value.replace("'", "''") + "'"
    return json.dumps(value, ensure_ascii=not str(value).isprintable())
