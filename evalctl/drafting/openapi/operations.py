"""A spec's operations, in one form for OpenAPI 3 and Swagger 2."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct, structs

from evalctl.domain.world.values import as_text
from evalctl.drafting.openapi.shapes import ApiShape, ApiShapes
from evalctl.drafting.openapi.spec import UNRESOLVED, Map, as_list, as_map
from evalctl.files.formats.json_reader import loads
from evalctl.payloads.drafting import LeftOut

PLACEHOLDER = re.compile(r"\{\+?([^{}=*]+)[^{}]*\}")

_METHODS = ("get", "post", "put", "patch", "delete")
_OTHER_METHODS = ("head", "options", "trace", "query")
_MEDIA = ("application/json", "json", "x-www-form-urlencoded", "multipart", "")
_TRANSPORT = re.compile(r"auth|token|api.?key|secret|signature|^content-|^accept|^user-agent$|^host$", re.I)


class ApiInput(Struct, frozen=True):
    """A value that a caller sends. `place` is path, query, header, body (a field) or whole (the body)."""

    name: str
    place: str
    shape: ApiShape
    required: bool


class Operation:
    """One method at one path of a spec, read from the path's `item` and what is `written` under the method.

    `refusals` describes each 4xx status, and `errors` are the shapes of their bodies. `status` is that of a
    success. `doubts` are the parts that could not be read.
    """

    def __init__(self, shapes: ApiShapes, method: str, path: str, item: Map, written: Map) -> None:
        self._spec, self._shapes = shapes.spec, shapes
        self.method, self.path, self.route = method, path, f"{method.upper()} {path}"
        self.id = as_text(written.get("operationId"))
        self.tags = [as_text(tag) for tag in as_list(written.get("tags"))]
        self.summary = as_text(written.get("summary"))
        self.description = as_text(written.get("description"))
        self.deprecated = written.get("deprecated") is True

        listed = as_list(item.get("parameters")) + as_list(written.get("parameters"))
        parameters = [self._spec.resolve(each) for each in listed]
        body = self._spec.resolve(written.get("requestBody"))
        responses = self._spec.resolve(written.get("responses"))
        answers = {status: self._spec.resolve(responses[status]) for status in sorted(responses)}
        successes = [answer for status, answer in answers.items() if status.startswith("2")]
        # Some generators describe the only answer as `default`. Beside a 2xx, that is the error.
        successes = successes or [answers[status] for status in answers if status == "default"]
        success = next((each for each in successes if _media(each).get("schema")), (successes or [{}])[0])

        self.inputs = [*self._inputs(parameters), *self._body(_media(body), body.get("required") is True)]
        self.result = shapes.of(_media(success).get("schema"))
        code = next((code for code, each in answers.items() if each is success), "")
        self.status = int(code) if re.fullmatch("2[0-9][0-9]", code) else 200
        failures = (each for code, each in answers.items() if code[:1] in ("4", "d") and each is not success)
        self.errors = [shapes.of(_media(each).get("schema")) for each in failures]
        self.examples = list(self._examples(success))
        self.refusals = {
            code: as_text(each.get("description")) for code, each in answers.items() if code[:1] == "4"
        }
        self.doubts = [part[UNRESOLVED] for part in (*parameters, body, success) if UNRESOLVED in part]

    def _inputs(self, parameters: list[Map]) -> Iterator[ApiInput]:
        # The path is the truth about its params: specs leave some undeclared, and declare some in vain.
        in_path = PLACEHOLDER.findall(self.path)
        named: dict[tuple[str, str], Map] = {(name, "path"): {"type": "string"} for name in in_path}
        named |= {(as_text(each.get("name")), as_text(each.get("in"))): each for each in parameters}
        for (name, place), parameter in named.items():
            required = parameter.get("required") is True or place == "path"
            if place == "body":
                yield from self._body(parameter, required)
            elif not name or (place == "path" and name not in in_path):
                continue
            elif place == "formData":
                yield ApiInput(name, "body", self._shape(parameter), required)
            elif place == "path" or (place == "query" and name not in self._spec.credentials):
                yield ApiInput(name, place, self._shape(parameter), required)
            elif required and name not in self._spec.credentials and not _TRANSPORT.search(name):
                yield ApiInput(name, "header", self._shape(parameter), required)

    def _shape(self, parameter: Map) -> ApiShape:
        shape = self._shapes.of(_media(parameter).get("schema", parameter))
        return structs.replace(
            shape,
            description=as_text(parameter.get("description")) or shape.description,
            examples=(parameter["example"],) if "example" in parameter else shape.examples,
        )

    def _body(self, media: Map, required: bool) -> Iterator[ApiInput]:
        shape = self._shapes.of(media.get("schema"))
        if shape.fields and shape.type == "object":
            for name, field in self._shapes.writable_fields(shape).items():
                yield ApiInput(name, "body", field, name in shape.required)
        elif "schema" in media:
            yield ApiInput("body", "whole", structs.replace(shape, type=shape.type or "object"), required)

    def _examples(self, response: Map) -> Iterator[Any]:
        media = _media(response)
        named = list(as_map(media.get("examples")).values())
        if "content" in response:
            named = [self._spec.resolve(example).get("value") for example in named]
        for example in (media.get("example"), *named):
            if isinstance(example, str):
                with suppress(ValueError):
                    example = loads(example)
            if example is not None:
                yield example


def read_operations(shapes: ApiShapes) -> Iterator[Operation | LeftOut]:
    """Each operation of a spec, or why it can be no tool."""
    spec = shapes.spec
    for path, written in spec.resolve(spec.root.get("paths")).items():
        item = {} if path.startswith("x-") else spec.resolve(written)
        if UNRESOLVED in item:
            yield LeftOut(path, item[UNRESOLVED])
        for key, operation in item.items():
            method, route = key.lower(), f"{key.upper()} {path}"
            if method in _OTHER_METHODS:
                yield LeftOut(route, f"No kind of tool stands for {method.upper()}.")
            elif method in _METHODS and UNRESOLVED in (found := spec.resolve(operation)):
                yield LeftOut(route, found[UNRESOLVED])
            elif method in _METHODS:
                yield Operation(shapes, method, path or "/", item, found)
    for name, item in as_map(spec.root.get("webhooks") or spec.root.get("x-webhooks")).items():
        for method in (key for key in spec.resolve(item) if key in _METHODS):
            yield LeftOut(f"{method.upper()} {name}", "A webhook is called by the API, and not by an agent.")


def _media(part: Map) -> Map:
    """What holds the schema of a body, a response or a parameter. In Swagger 2 that is the part itself."""
    content = as_map(part.get("content"))
    return next((as_map(content[kind]) for wanted in _MEDIA for kind in content if wanted in kind), part)
