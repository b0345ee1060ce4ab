"""The reader of YAML 1.2 files, which gives plain data and the line of each value.

ruamel.yaml parses the text into events, and the values are built from those. Its own loader would check no
limit until the whole file is in memory, stop at the first repeated key, and read dates and `1_000` as more
than text.
"""

import math
import re
from collections.abc import Iterator
from sys import intern
from typing import Any

from evalctl.contract.errors import EvalctlError, Problem, invalid
from evalctl.files.document import Document, Keys, spell_path
from evalctl.files.limits import (
    MAX_ALIASED_CHARACTERS,
    MAX_ALIASED_VALUES,
    MAX_DEPTH,
    MAX_DIGITS,
    MAX_PROBLEMS,
    MAX_YAML_BYTES,
)
from evalctl.files.text import check_values, compose_accents, unusable

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?[0-9]+")
_RADIX = re.compile(r"0x[0-9a-fA-F]+|0o[0-7]+")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_CORE = "tag:yaml.org,2002:"
_TEXT_TAGS = {"!", _CORE + "str"}
_VALUE_TAGS = {_CORE + name for name in ("int", "float", "bool", "null", "map", "seq")}
_MERGE = "<<"
_QUOTE_IT = "Put it in quotes if it is text."


def parse_yaml(text: str, file: str) -> Document:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    if len(text) > MAX_YAML_BYTES:
        raise unusable(file, f"The file is over the {MAX_YAML_BYTES >> 20} MiB limit for YAML.")
    check_values(text, file)
    text = compose_accents(text)
    try:
        return _DocumentBuilder(file, YAML(typ="safe").parse(text)).build()
    except YAMLError:
        pass  # The C parser is the fast one, but it rejects some valid YAML, such as `[http://x/y]`.
    try:
        return _DocumentBuilder(file, YAML(typ="safe", pure=True).parse(text)).build()
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:  # Bad escapes, bad %YAML.
        raise _syntax_error(error, text, file) from None


def _syntax_error(error: Exception, text: str, file: str) -> EvalctlError:
    mark, opened = getattr(error, "problem_mark", None), getattr(error, "context_mark", None)
    if mark is None:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        return unusable(file, f"This is not YAML: {str(error).splitlines()[0]}.", line)
    message = f"This is not YAML: {getattr(error, 'problem', error)}"
    if opened is not None and opened.line != mark.line:
        message += f", {getattr(error, 'context', '')} that starts on line {opened.line + 1}"
    nearby = "\n".join(text.split("\n")[max(0, mark.line - 1) : mark.line + 1])
    return unusable(file, f"{message}. {_likely_fix(message, nearby)}", mark.line + 1)


def _likely_fix(message: str, nearby: str) -> str:
    if "\\t" in message:
        return "Indent with spaces."
    if "```" in nearby:
        return "Remove the Markdown fence."
    if "\u00a0" in nearby:
        return "Replace the no-break space on this line or the one above with a plain one."
    if "${" in nearby and "but got '{'" in message:
        return "Inside brackets or braces, put a value that has ${…} in quotes."
    return "Check the indentation, brackets and quotes."


def _plain_scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789" or len(text) > MAX_DIGITS:
        return text
    if _INTEGER.fullmatch(text):
        return int(text)
    if _RADIX.fullmatch(text):
        return int(text, 0)
    if _FLOAT.fullmatch(text):
        return float(text)
    return math.inf if _NOT_FINITE.fullmatch(text) else text


def _is_plain(event: Any) -> bool:
    """Whether this is a scalar with no quotes and no tag that makes it text."""
    return type(event).__name__ == "ScalarEvent" and not event.style and str(event.ctag) not in _TEXT_TAGS


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


class _DocumentBuilder:
    """Builds a Document from a parser's events. In each method, `keys` is the path of the value at hand."""

    def __init__(self, file: str, events: Iterator[Any]) -> None:
        self.document = Document(file)
        self.events = events
        self.problems: list[Problem] = []
        self.anchors: dict[str, Any] = {}
        self.aliased_values = self.aliased_characters = 0
        # Lines are kept by id(), so a container that is merged away must not be freed and its id reused.
        self.containers: list[Any] = []

    def build(self) -> Document:
        starts = (event for event in self.events if type(event).__name__ == "DocumentStartEvent")
        if next(starts, None):
            self.document.value = self._value(next(self.events), ())
        if second := next(starts, None):
            raise self._fatal("A second YAML document starts here. Keep one per file.", second, ())
        if self.problems:
            raise invalid(self.problems)
        return self.document

    def _value(self, event: Any, keys: Keys, *, is_key: bool = False) -> Any:
        kind = type(event).__name__
        if kind == "AliasEvent":
            if event.anchor not in self.anchors:
                message = f"*{event.anchor} names no earlier anchor, or one that contains it."
                raise self._fatal(message, event, keys)
            self._count_aliased(self.anchors[event.anchor], len(keys), event, keys)
            return self.anchors[event.anchor]
        if event.ctag is not None and str(event.ctag) not in _TEXT_TAGS | _VALUE_TAGS:
            message = f"The tag {event.ctag} is not supported. Remove it, or put the value in quotes."
            self._note(message, event, keys)
        self.anchors.pop(event.anchor, None)
        if kind == "ScalarEvent":
            value = self._scalar(event, keys, is_key)
        else:
            self._check_depth(len(keys), event)
            value, lines = self._map(keys) if kind == "MappingStartEvent" else self._list(keys)
            self.document.set_lines(value, lines)
            self.containers.append(value)
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def _scalar(self, event: Any, keys: Keys, is_key: bool) -> Any:
        try:
            # JSON escapes an emoji as two halves, which the parser leaves apart.
            text = intern(event.value.encode("utf-16", "surrogatepass").decode("utf-16"))
        except UnicodeDecodeError:
            self._note("An escape here is half of a character. Write the character itself.", event, keys)
            return ascii(event.value)
        is_typed = _is_plain(event) or str(event.ctag) in _VALUE_TAGS
        value = _plain_scalar(text) if is_typed and not is_key else text
        if isinstance(value, float) and not math.isfinite(value):
            self._note(f"{text} is not a finite number. {_QUOTE_IT}", event, keys)
        elif len(text) > MAX_DIGITS and _is_plain(event) and _FLOAT.fullmatch(text):
            self._note(f"This is over the limit of {MAX_DIGITS} digits. {_QUOTE_IT}", event, keys)
        return value

    def _list(self, keys: Keys) -> tuple[list[Any], list[int]]:
        items: list[Any] = []
        lines = []
        while type(event := next(self.events)).__name__ != "SequenceEndEvent":
            items.append(self._value(event, (*keys, len(items))))
            lines.append(_line(event))
            self._keep_spelling(items, len(items) - 1, event)
        return items, lines

    def _map(self, keys: Keys) -> tuple[dict[str, Any], list[int]]:
        items: dict[str, Any] = {}
        lines: dict[str, int] = {}
        merged = []
        while type(key_event := next(self.events)).__name__ != "MappingEndEvent":
            if isinstance(written := self._value(key_event, keys, is_key=True), dict | list):
                message = "A key must be text. If this is a value with braces, quote it."
                raise self._fatal(message, key_event, keys)
            key, event = str(written), next(self.events)
            value = self._value(event, inner := (*keys, key))
            if key == _MERGE and _is_plain(key_event):
                merged += self._maps_to_merge(value, event, inner)
            elif key in items:
                message = f'"{key}" is already set on line {lines[key]}. Keep one of the two.'
                self._note(message, key_event, inner)
            else:
                items[key], lines[key] = value, _line(key_event)
                self._keep_spelling(items, key, event)
        for source in merged:
            for position, key in enumerate(source):
                if key not in items:
                    items[key], lines[key] = source[key], self.document.line_at(source, position)
                    if spelling := self.document.spellings.get((id(source), key)):
                        self.document.spellings[id(items), key] = spelling
        return items, list(lines.values())

    def _maps_to_merge(self, value: Any, event: Any, keys: Keys) -> list[dict[str, Any]]:
        maps = value if isinstance(value, list) else [value]
        if all(isinstance(item, dict) for item in maps):
            return maps
        self._note(f"{_MERGE} takes a map or a list of maps.", event, keys)
        return []

    def _keep_spelling(self, container: Any, slot: str | int, event: Any) -> None:
        value, written = container[slot], getattr(event, "value", None)
        if written and type(value) in (int, float) and str(value).removesuffix(".0") != written:
            self.document.spellings[id(container), slot] = written

    def _count_aliased(self, value: Any, depth: int, alias: Any, keys: Keys) -> None:
        """An alias shares its value, but whatever reads the data will meet all of that value again."""
        self.aliased_values += 1
        if isinstance(value, dict | list):
            self._check_depth(depth, alias)
            for inner in [*value, *value.values()] if isinstance(value, dict) else value:
                self._count_aliased(inner, depth + 1, alias, keys)
        else:
            self.aliased_characters += len(str(value))
        if self.aliased_values > MAX_ALIASED_VALUES:
            raise self._fatal(f"Aliases expand past the limit of {MAX_ALIASED_VALUES:,} values.", alias, keys)
        if self.aliased_characters > MAX_ALIASED_CHARACTERS:
            message = f"Aliases expand past the limit of {MAX_ALIASED_CHARACTERS >> 20} MiB."
            raise self._fatal(message, alias, keys)

    def _check_depth(self, depth: int, event: Any) -> None:
        if depth >= MAX_DEPTH:
            message = f"Values nest past the limit of {MAX_DEPTH} levels."
            raise unusable(self.document.file, message, _line(event))

    def _note(self, message: str, event: Any, keys: Keys) -> None:
        self.problems.append(Problem(self.document.file, _line(event), spell_path(keys), message))
        if len(self.problems) >= MAX_PROBLEMS:
            raise invalid(self.problems)

    def _fatal(self, message: str, event: Any, keys: Keys) -> EvalctlError:
        self._note(message, event, keys)
        return invalid(self.problems)
