"""Keeps drafted text from acting as a template or as the path of a file to include.

The format has no escape for either, so the text changes by one visible character: `$today` becomes
`$ today`, and a description that ends in `notes.md` gains a full stop.
"""

import re
from typing import Any

from evalctl.contract.words import clip
from evalctl.files.document import Keys

_CLOCK = re.compile(r"(\A\$(?=(today|now)\b)|\$(?=\{(today|now)\b))")
_ARGUMENT = re.compile(r"\A\$(?=[^\s\d$])|\$(?=\{)")
_SURROGATE = re.compile("[\ud800-\udfff]")
# YAML reads no key of over 1,024 characters.
_LONGEST_KEY = 500
_NEVER_FILLED = ("description", "source", "http")


class Trusted(str):
    """Text that evalctl itself composed, and means as a template or a path: `Trusted("$order_id")`."""

    __slots__ = ()


def trusted(value: Any) -> Any:
    """Data in which all text is `Trusted`, so that `$today` is meant as a template."""
    if isinstance(value, dict):
        return {key: trusted(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(trusted, value))
    return Trusted(value) if isinstance(value, str) else value


def escape_templates(value: Any, keys: Keys) -> Any:
    """Plain data that means only itself when it is written at `keys` in a domain."""
    if isinstance(value, dict):
        return {
            clip(_without_surrogates(str(key)), _LONGEST_KEY): escape_templates(item, (*keys, key))
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [escape_templates(item, (*keys, index)) for index, item in enumerate(value)]
    if not isinstance(value, str) or isinstance(value, Trusted):
        return value
    text = _without_surrogates(value)
    if len(keys) == 1 and text.endswith((".md", ".yaml", ".yml")):
        text += "."
    section, field = keys[0], keys[2] if len(keys) > 2 else None
    if section != "world" and field in _NEVER_FILLED and keys[3:4] != ("response",):
        return text
    takes_arguments = section == "invariants" or (section == "tools" and field != "params")
    return (_ARGUMENT if takes_arguments else _CLOCK).sub("$ ", text)


def _without_surrogates(text: str) -> str:
    """Half a character cannot be written in any encoding."""
    return _SURROGATE.sub("\ufffd", text)
