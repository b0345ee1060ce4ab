"""YAML 1.2 as plain data, with dates left as text.

Values are built from the parser's events, without recursion, so that a limit is enforced as soon as it
is passed and every value keeps its line.
"""

import math
import re
from collections.abc import Iterable
from typing import Any

from evalctl.contract.errors import EvalctlError, Problem, invalid
from evalctl.files.document import Document, spell_path
from evalctl.files.limits import (
    MAX_ALIASED_CHARACTERS,
    MAX_ALIASED_VALUES,
    MAX_DEPTH,
    MAX_DIGITS,
    MAX_PROBLEMS,
    MAX_YAML_BYTES,
)
from evalctl.files.text import check_values, composed, unusable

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


def parse_yaml(text: str, file: str) -> Document:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    if len(text) > MAX_YAML_BYTES:
        raise unusable(file, f"The file is over the {MAX_YAML_BYTES >> 20} MiB limit for YAML.")
    check_values(text, file)
    text = composed(text)
    try:
        return _Builder(file).build(YAML(typ="safe").parse(text))
    except YAMLError:
        pass  # The C parser is the fast one, but it rejects some valid YAML, such as `[http://x/y]`.
    try:
        return _Builder(file).build(YAML(typ="safe", pure=True).parse(text))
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


class _Open:
    """A map or list whose end has not been read yet."""

    def __init__(self, value: Any, anchor: str | None, line: int, characters_before: int) -> None:
        self.value, self.anchor, self.line, self.characters_before = value, anchor, line, characters_before
        self.key: str | None = None
        self.key_line = line
        self.lines: list[int] = []
        self.merging = False
        self.merges: list[dict[str, Any]] = []
        self.size = self.height = 1

    @property
    def wants_key(self) -> bool:
        return isinstance(self.value, dict) and self.key is None


class _Builder:
    def __init__(self, file: str) -> None:
        self.document = Document(file)
        self.problems: list[Problem] = []
        self.stack: list[_Open] = []
        self.anchors: dict[str, tuple[Any, int, int, int]] = {}
        self.aliased = self.aliased_characters = self.characters = 0
        # Places are kept by id(), so a container that is merged away must not be freed and its id reused.
        self.containers: list[Any] = []
        # A text that is written many times, as keys are, is kept once.
        self.texts: dict[str, str] = {}

    def build(self, events: Iterable[Any]) -> Document:
        documents = 0
        for event in events:
            kind, line = type(event).__name__, event.start_mark.line + 1
            if kind == "ScalarEvent":
                self._scalar(event, line)
            elif kind in ("MappingStartEvent", "SequenceStartEvent"):
                self._open({} if kind == "MappingStartEvent" else [], event, line)
            elif kind in ("MappingEndEvent", "SequenceEndEvent"):
                self._close()
            elif kind == "AliasEvent":
                self._alias(event.anchor, line)
            elif kind == "DocumentStartEvent" and (documents := documents + 1) > 1:
                raise self._fatal("A second YAML document starts here. Keep one per file.", line)
        if self.problems:
            raise invalid(self.problems)
        return self.document

    def _scalar(self, event: Any, line: int) -> None:
        text, tag = self._text(event.value, line), self._tag(event, line)
        text = self.texts.setdefault(text, text)
        plain = not event.style and tag not in _TEXT_TAGS
        if self.stack and self.stack[-1].wants_key:
            value: Any = text
            self.stack[-1].merging = plain and text == _MERGE
        else:
            value = _plain_scalar(text) if plain or tag in _VALUE_TAGS else text
        if isinstance(value, float) and not math.isfinite(value):
            self._note(f"{text} is not a finite number. Put it in quotes if it is text.", line)
        elif plain and len(text) > MAX_DIGITS and _FLOAT.fullmatch(text):
            self._note(
                f"This is over the limit of {MAX_DIGITS} digits. Put it in quotes if it is text.", line
            )
        self.characters += len(text)
        if event.anchor:
            self.anchors[event.anchor] = (value, 1, 0, len(text))
        lossy = type(value) in (int, float) and str(value).removesuffix(".0") != text
        self._place(value, line, 1, 0, text if lossy else None)

    def _text(self, text: str, line: int) -> str:
        """JSON escapes an emoji as two halves, which the parser leaves apart."""
        if text.isascii():
            return text
        halves = text.encode("utf-16", "surrogatepass")
        try:
            return halves.decode("utf-16")
        except UnicodeDecodeError:
            self._note("An escape here is half of a character. Write the character itself.", line)
            return halves.decode("utf-16", "replace")

    def _tag(self, event: Any, line: int) -> str | None:
        tag = None if event.ctag is None else str(event.ctag)
        if tag is not None and tag not in _TEXT_TAGS | _VALUE_TAGS:
            self._note(f"The tag {tag} is not supported. Remove it, or put the value in quotes.", line)
        return tag

    def _open(self, value: Any, event: Any, line: int) -> None:
        self._tag(event, line)
        self._fit(1, line)
        self.anchors.pop(event.anchor, None)
        self.containers.append(value)
        self.stack.append(_Open(value, event.anchor, line, self.characters))

    def _close(self) -> None:
        done = self.stack.pop()
        for merged in done.merges:
            for position, key in enumerate(merged):
                if key not in done.value:
                    done.value[key] = merged[key]
                    done.lines.append(self.document.line_at(merged, position))
                    if spelling := self.document.spellings.get((id(merged), key)):
                        self.document.spellings[id(done.value), key] = spelling
        self.document.set_lines(done.value, done.lines)
        if done.anchor:
            characters = self.characters - done.characters_before
            self.anchors[done.anchor] = (done.value, done.size, done.height, characters)
        self._place(done.value, done.line, done.size, done.height)

    def _alias(self, name: str, line: int) -> None:
        if name not in self.anchors:
            raise self._fatal(f"*{name} names no earlier anchor, or one that contains it.", line)
        value, size, height, characters = self.anchors[name]
        self.aliased += size
        self.aliased_characters += characters
        self.characters += characters
        if self.aliased > MAX_ALIASED_VALUES:
            raise self._fatal(f"Aliases expand past the limit of {MAX_ALIASED_VALUES:,} values.", line)
        if self.aliased_characters > MAX_ALIASED_CHARACTERS:
            raise self._fatal(f"Aliases expand past the limit of {MAX_ALIASED_CHARACTERS >> 20} MiB.", line)
        self._fit(height, line)
        self._place(value, line, size, height)

    def _fit(self, height: int, line: int) -> None:
        if len(self.stack) + height > MAX_DEPTH:
            raise unusable(self.document.file, f"Values nest past the limit of {MAX_DEPTH} levels.", line)

    def _place(self, value: Any, line: int, size: int, height: int, spelling: str | None = None) -> None:
        if not self.stack:
            self.document.value = value
            return
        parent = self.stack[-1]
        parent.size += size
        parent.height = max(parent.height, height + 1)
        if parent.wants_key:
            if isinstance(value, dict | list):
                raise self._fatal("A key must be text. If this is a value with braces, quote it.", line)
            parent.key, parent.key_line = str(value), line
            return
        slot: str | int = len(parent.value) if parent.key is None else parent.key
        if parent.merging:
            self._merge(parent, value, line)
        elif parent.key is None:
            parent.value.append(value)
            parent.lines.append(line)
        elif slot in parent.value:
            first = parent.lines[list(parent.value).index(slot)]
            self._note(f'"{slot}" is already set on line {first}. Keep one of the two.', parent.key_line)
        else:
            parent.value[slot] = value
            parent.lines.append(parent.key_line)
        if spelling is not None:
            self.document.spellings[id(parent.value), slot] = spelling
        parent.key, parent.merging = None, False

    def _merge(self, parent: _Open, value: Any, line: int) -> None:
        maps = value if isinstance(value, list) else [value]
        if all(isinstance(item, dict) for item in maps):
            parent.merges += maps
        else:
            self._note(f"{_MERGE} takes a map or a list of maps.", line)

    def _note(self, message: str, line: int) -> None:
        keys = (len(level.value) if isinstance(level.value, list) else level.key for level in self.stack)
        path = spell_path(tuple(key for key in keys if key is not None))
        self.problems.append(Problem(self.document.file, line, path, message))
        if len(self.problems) >= MAX_PROBLEMS:
            raise invalid(self.problems)

    def _fatal(self, message: str, line: int) -> EvalctlError:
        self._note(message, line)
        return invalid(self.problems)
