"""A tool's arguments, gathered from the parts of a request."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from evalctl.conversation.serving.rest.request_body import Fields
from evalctl.domain.spec.tools import Param
from evalctl.domain.tools.mock_tool import MockTool
from evalctl.domain.tools.params import convert
from evalctl.domain.world.values import MISSING

# Clients and proxies send these of their own accord, and some hold credentials.
_ORDINARY_HEADERS = frozenset(
    {"accept", "authorization", "connection", "cookie", "date", "expect", "from", "host", "origin"}
    | {"priority", "range", "referer", "upgrade", "user-agent", "via", "content-type", "content-length"}
)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


class ArgumentReader:
    """Reads the arguments of one tool. What does not fit is passed on, so that the tool says why."""

    def __init__(self, tool: MockTool) -> None:
        self._params, self._schema = tool.params, tool.schema().input_schema
        self._by_letters = {_letters(name): name for name in tool.params}

    def read(
        self, path: Mapping[str, str], query: Fields, headers: Iterable[tuple[str, str]], body: Any
    ) -> Any:
        """Where two parts give one argument, the first of path, query, body and headers counts."""
        args: dict[str, Any] = {}
        if isinstance(body, list) and len(lists := self._lists_apart_from({*path, *query})) == 1:
            body = {lists[0]: body}
        if not isinstance(body, dict):
            return body
        for place, fields in (("path", Fields(path)), ("query", query), ("body", body)):
            for sent, value in fields.items():
                name = self._name(sent, place, args)
                if place != "path" or name in self._params:  # A step such as a version is no argument.
                    args.setdefault(name, self._typed(name, value) if isinstance(fields, Fields) else value)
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

    def _name(self, sent: str, place: str, taken: Mapping[str, Any]) -> str:
        """A drafted param is the API's name in letters and underscores, after its place if it is a repeat."""
        if sent in taken and f"{place}_{sent}" in self._params:
            return f"{place}_{sent}"
        if sent in self._params or (place == "body" and sent.isidentifier()):
            return sent
        return (
            self._by_letters.get(_letters(sent), sent) if place == "path" or not sent.isidentifier() else sent
        )

    def _named_by(self, header: str) -> str | None:
        return self._by_letters.get(_letters(header)) or self._by_letters.get(
            _letters(header.removeprefix("x-"))
        )

    def _lists_apart_from(self, taken: set[str]) -> list[str]:
        return [name for name, param in self._params.items() if param.type == "array" and name not in taken]

    def _typed(self, name: str, text: Any) -> Any:
        return _as_schema(self._schema.get("properties", {}).get(name), text)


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
    if kind in ("number", "integer", "boolean", "object") and isinstance(sent, str):
        return sent if (value := convert(Param(kind), sent)) is MISSING else value
    return sent
