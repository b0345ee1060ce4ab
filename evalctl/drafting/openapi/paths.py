"""What a path says by itself: its segments, its params, and a verb that is written into it."""

import re
from typing import Literal

from evalctl.drafting.openapi.names import Words, plural, singular, words
from evalctl.drafting.openapi.operations import PLACEHOLDER

# A path's segments, with ANY for each param.
PathPattern = tuple[str, ...]
# Each param of a path, with the path before it.
PathParams = tuple[tuple[PathPattern, str], ...]
Verb = Literal["get", "list", "create", "update", "delete"]

ANY = "{}"

_FORMAT = re.compile(r"\.(json|xml|ya?ml|\{(format|ext)\w*\})$")
_SPELLINGS: dict[Verb, Words] = {
    "get": ("get", "fetch", "retrieve", "lookup", "read", "show", "describe", "info"),
    "list": ("list", "search", "find", "query"),
    "create": ("create", "add", "new", "insert"),
    "update": ("update", "updates", "edit", "modify", "change", "replace", "save", "patch"),
    "delete": ("delete", "remove", "destroy"),
}
VERBS = {word: verb for verb, spellings in _SPELLINGS.items() for word in spellings}


def split(path: str) -> tuple[PathPattern, PathParams]:
    """A path's segments and its params.

    `/Calls/{Sid}.json` is an item, and `/calls/{id}:end` an action on one.
    """
    pattern: list[str] = []
    params = []
    for segment in filter(None, re.split(r"[/:](?![^{]*\})", _FORMAT.sub("", re.split("[?#]", path)[0]))):
        names = PLACEHOLDER.findall(segment)
        if names and words(lead := segment.partition("{")[0]) and not lead.endswith(("v", "V")):
            pattern.append(lead)  # As in `/Orders({id})`.
        for name in names:
            params.append((tuple(pattern), name))
            pattern.append(ANY)
        pattern += [] if names else [segment]
    return tuple(pattern), tuple(params)


def home_of(pattern: PathPattern) -> PathPattern:
    return home_of(pattern[:-1]) if pattern[-1:] == (ANY,) else pattern


def noun_of(pattern: PathPattern) -> Words:
    return next((words(segment) for segment in reversed(pattern) if words(segment)), ("items",))


def names_a_field(pattern: PathPattern, params: PathParams) -> bool:
    """Whether a path ends in a field's name and its value.

    As in `/users/by-email/{email}`, where the segment before the param is no collection.
    """
    if len(pattern) < 3 or pattern[-1] != ANY or ANY in pattern[-3:-1]:
        return False
    return "by" in words(pattern[-2]) or words(pattern[-2]) == words(params[-1][1])


def spelled_verb(pattern: PathPattern) -> tuple[Verb, PathPattern] | None:
    """The verb and the collection of a path in the style of RPC: `/users.info`, `/users/get`, `/getUser`."""
    if not pattern:
        return None
    *before, last = pattern
    noun, dot, name = last.rpartition(".")
    verb = VERBS.get(" ".join(words(name)))
    if verb and (dot or (before and before[-1] != ANY)):
        return verb, (*before, noun) if dot else tuple(before)
    if not dot and len(named := words(name)) > 1 and (verb := VERBS.get(named[0])) and "by" not in named:
        return verb, (*before, "_".join(plural(singular(named[1:]))))
    return None
