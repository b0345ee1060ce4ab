"""A tool's arguments, gathered from the parts of a request."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from evalctl.conversation.serving.rest.dropping import without_fields
from evalctl.conversation.serving.rest.request_body import Fields
from evalctl.domain.spec.tools import Param
from evalctl.domain.tools.calls import ToolError
from evalctl.domain.tools.mock_tool import MockTool
from evalctl.domain.tools.params import coerce, convert, signs_spelled
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import MISSING
from evalctl.files.regexes import TooSlow

# Clients and proxies send these of their own accord, and some hold credentials.
_ORDINARY_HEADERS = frozenset(
    {"accept", "authorization", "connection", "cookie", "date", "expect", "from", "host", "origin"}
    | {"priority", "range", "referer", "upgrade", "user-agent", "via", "content-type", "content-length"}
)
# The letters of a name under which a client sends its credential among its arguments.
_CREDENTIAL = re.compile(
    r"(access|app|auth|bearer|client|consumer|oauth|private|secret|session|subscription|\w*api)?"
    r"(key|token|secret)|(app|client)id|sig(nature)?|auth(orization)?|(api)?passw(or)?d|credentials?|jwt"
)
# What a draft calls a body that has no named fields.
_WHOLE = "body"
# Python's clients send `True`, and PHP's send `1`.
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


@lru_cache(maxsize=256)
def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", signs_spelled(name))).lower()


def is_credential(name: str) -> bool:
    """Whether a field that no tool declares is the client's login, which is neither an error nor stored."""
    return _CREDENTIAL.fullmatch(_letters(name)) is not None


class ArgumentReader:
    """Reads the arguments of one tool. What does not fit is passed on, so that the tool says why."""

    def __init__(self, tool: MockTool) -> None:
        self._params, self._schema = tool.params, tool.schema().input_schema
        self._properties = self._schema.get("properties", {})
        self._ignored = frozenset(tool.spec.http.ignore if tool.spec.http else ())
        self._by_letters = {_letters(name): name for name in tool.params}

    def param_named(self, name: str) -> str | None:
        """The param that has this name, or else its letters, as `order_id` has those of `orderId`."""
        return name if name in self._params else self._by_letters.get(_letters(name))

    def read(
        self, path: Mapping[str, str], query: Fields, headers: Iterable[tuple[str, str]], body: Any
    ) -> Any:
        """Where two parts give one argument, the first of path, query, body and headers counts."""
        args: dict[str, Any] = {}
        for sent, text in path.items():
            if name := self.param_named(sent):  # A step such as a version is no argument.
                args[name] = self._typed(name, text)
        self._add_fields(args, query, "query")
        if (whole := self._takes_whole(body, args)) is not None:
            value = self._taken(whole, body)
            args[whole] = self._typed(whole, value) if isinstance(body, Fields) else value
        elif isinstance(body, dict):
            self._add_fields(args, body, "body")
        else:
            return body
        for header, value in headers if len(args) < len(self._params) else ():
            if header not in _ORDINARY_HEADERS and (param := self._named_by(header)) is not None:
                args.setdefault(param, self._typed(param, value))
        return args

    def knows(self, args: Any) -> bool:
        """Whether these could be meant for this tool, among several that share a route."""
        return (
            isinstance(args, dict)
            and set(self._schema.get("required", ())) <= args.keys() <= self._params.keys()
        )

    def narrowness(self, path: Mapping[str, str]) -> int:
        """How many of a path's values meet a type, an enum or a constraint, or -1 if one does not.

        It tells `/orders/{uuid}` from `/orders/{number}`.
        """
        met = 0
        for sent, text in path.items():
            param = self._params.get(self.param_named(sent) or "")
            if param is not None and (param.type != "string" or param.enum or param.pattern or param.format):
                try:
                    coerce(param, text, Scope(), sent)
                except (ToolError, TooSlow):
                    return -1
                met += 1
        return met

    def _add_fields(self, args: dict[str, Any], fields: dict[str, Any], place: str) -> None:
        is_text = isinstance(fields, Fields)
        for sent, value in self._unnested(fields) if is_text else fields.items():
            name = self._name(sent, place, args)
            if name in self._params or not (is_credential(name) or name in self._ignored):
                value = self._taken(name, value)
                args.setdefault(name, self._typed(name, value) if is_text else value)

    def _taken(self, name: str, value: Any) -> Any:
        """A value under the names that the tool has for its fields, less those that the route ignores."""
        return without_fields(
            _with_drafted_names(self._properties.get(name), value), self._ignored, f"{name}."
        )

    def _unnested(self, fields: dict[str, Any], outer: str = "") -> Iterator[tuple[str, Any]]:
        """`filter[status]` is a name of its own, unless `filter` is a param."""
        for key, value in fields.items():
            name = f"{outer}[{key}]" if outer else key
            if isinstance(value, dict) and self._params and self.param_named(name) is None:
                yield from self._unnested(value, name)
            else:
                yield name, value

    def _name(self, sent: str, place: str, taken: Mapping[str, Any]) -> str:
        """A drafted param that repeats another's name, or an ignored one, has its place in front."""
        if (sent in taken or sent in self._ignored) and f"{place}_{sent}" in self._params:
            return f"{place}_{sent}"
        return _drafted_name(sent, self._params)

    def _named_by(self, header: str) -> str | None:
        return self.param_named(header) or self.param_named(header.removeprefix("x-"))

    def _takes_whole(self, body: Any, taken: Mapping[str, Any]) -> str | None:
        """The param whose value is all of a body: the one list, or an object that is named `body`."""
        left = {name: param.type for name, param in self._params.items() if name not in taken}
        if isinstance(body, list):
            lists = [name for name, kind in left.items() if kind == "array"]
            return lists[0] if len(lists) == 1 else None
        is_unnamed = isinstance(body, dict) and left.get(_WHOLE) == "object" and not body.keys() & left.keys()
        return _WHOLE if is_unnamed and (body or _WHOLE in self._schema.get("required", ())) else None

    def _typed(self, name: str, text: Any) -> Any:
        return _as_schema(self._properties.get(name), text)


def _drafted_name(sent: str, names: Collection[str]) -> str:
    """A name that no param can have, such as `first-name`, stands for the one with its letters."""
    if sent in names or (sent.isidentifier() and sent.isascii()):
        return sent
    return next((name for name in names if _letters(name) == _letters(sent)), sent)


def _with_drafted_names(schema: Any, value: Any) -> Any:
    if isinstance(schema, dict) and isinstance(value, list):
        return [_with_drafted_names(schema.get("items"), item) for item in value]
    if isinstance(schema, dict) and isinstance(value, dict) and (fields := schema.get("properties")):
        named = {key if (name := _drafted_name(key, fields)) in value else name: value[key] for key in value}
        return {name: _with_drafted_names(fields.get(name), item) for name, item in named.items()}
    return value


def _as_schema(schema: Any, sent: Any) -> Any:
    """Text from a URL or a form, in the type that a JSON Schema asks for, as far as it fits."""
    if not isinstance(schema, dict):
        return sent
    written = schema.get("type")
    kind = next(
        (each for each in (written if isinstance(written, list) else [written]) if each != "null"), None
    )
    if kind == "array":
        items = sent if isinstance(sent, list) else convert(Param("array"), sent)
        if items is MISSING:
            items = sent.split(",") if isinstance(sent, str) and sent else []
        return [_as_schema(schema.get("items"), item) for item in items] if items else sent
    if kind == "object" and isinstance(sent, dict):
        return {key: _as_schema(schema.get("properties", {}).get(key), item) for key, item in sent.items()}
    if kind == "boolean" and isinstance(sent, str):
        return _BOOLEANS.get(sent.lower(), sent)
    if kind in ("number", "integer", "object") and isinstance(sent, str):
        return sent if (value := convert(Param(kind), sent)) is MISSING else value
    return sent
