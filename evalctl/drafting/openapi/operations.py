"""A spec's operations, in one form for OpenAPI 3 and Swagger 2."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct, structs

from evalctl.domain.world.values import as_text
from evalctl.drafting.openapi.shapes import ApiShape, ApiShapes
from evalctl.drafting.openapi.spec import UNRESOLVED, Map, OpenApiSpec, as_list, as_map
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


class Operation(Struct, frozen=True, kw_only=True):
    """One method at one path of a spec.

    `refusals` describes each 4xx status. `doubts` are the parts that could not be read.
    """

    method: str
    path: str
    id: str
    tags: tuple[str, ...]
    summary: str
    description: str
    deprecated: bool
    inputs: tuple[ApiInput, ...]
    result: ApiShape
    examples: tuple[Any, ...]
    refusals: dict[str, str]
    doubts: tuple[str, ...]

    @property
    def route(self) -> str:
        return f"{self.method.upper()} {self.path}"


class OperationReader:
    """A reader of all the operations of a spec. `left_out` gathers what can be no tool."""

    def __init__(self, spec: OpenApiSpec, shapes: ApiShapes) -> None:
        self._spec, self._shapes = spec, shapes
        self.left_out: list[LeftOut] = []
        schemes = as_map(as_map(spec.root.get("components")).get("securitySchemes"))
        schemes = schemes | as_map(spec.root.get("securityDefinitions"))
        self._credentials = {as_text(as_map(scheme).get("name")) for scheme in schemes.values()}

    def read(self) -> Iterator[Operation]:
        for path, written in self._spec.resolve(self._spec.root.get("paths")).items():
            item = {} if path.startswith("x-") else self._spec.resolve(written)
            if UNRESOLVED in item:
                self.left_out.append(LeftOut(path, item[UNRESOLVED]))
            for key, operation in item.items():
                method = key.lower()
                if method in _OTHER_METHODS:
                    self._leave_out(method, path, f"No kind of tool stands for {method.upper()}.")
                elif method in _METHODS and UNRESOLVED in (found := self._spec.resolve(operation)):
                    self._leave_out(method, path, found[UNRESOLVED])
                elif method in _METHODS:
                    yield self._operation(method, path or "/", item, found)
        webhooks = self._spec.root.get("webhooks") or self._spec.root.get("x-webhooks")
        for name, item in as_map(webhooks).items():
            for method in (key for key in self._spec.resolve(item) if key in _METHODS):
                self._leave_out(method, name, "A webhook is called by the API, and not by an agent.")

    def _leave_out(self, method: str, path: str, reason: str) -> None:
        self.left_out.append(LeftOut(f"{method.upper()} {path}", reason))

    def _operation(self, method: str, path: str, item: Map, written: Map) -> Operation:
        listed = as_list(item.get("parameters")) + as_list(written.get("parameters"))
        parameters = [self._spec.resolve(each) for each in listed]
        body = self._spec.resolve(written.get("requestBody"))
        responses = self._spec.resolve(written.get("responses"))
        answers = {status: self._spec.resolve(responses[status]) for status in sorted(responses)}
        successes = [answer for status, answer in answers.items() if status.startswith("2")]
        # Some generators describe the only answer as `default`. Beside a 2xx, that is the error.
        successes = successes or [answers[status] for status in answers if status == "default"]
        success = next((each for each in successes if _media(each).get("schema")), (successes or [{}])[0])
        return Operation(
            method=method,
            path=path,
            id=as_text(written.get("operationId")),
            tags=tuple(map(as_text, as_list(written.get("tags")))),
            summary=as_text(written.get("summary")),
            description=as_text(written.get("description")),
            deprecated=written.get("deprecated") is True,
            inputs=(*self._inputs(path, parameters), *self._body(_media(body), body.get("required") is True)),
            result=self._shapes.of(_media(success).get("schema")),
            examples=tuple(self._examples(success)),
            refusals={
                code: as_text(each.get("description")) for code, each in answers.items() if code[:1] == "4"
            },
            doubts=tuple(part[UNRESOLVED] for part in (*parameters, body, success) if UNRESOLVED in part),
        )

    def _inputs(self, path: str, parameters: list[Map]) -> Iterator[ApiInput]:
        # The path is the truth about its params: specs leave some undeclared, and declare some in vain.
        in_path = PLACEHOLDER.findall(path)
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
            elif place == "path" or (place == "query" and name not in self._credentials):
                yield ApiInput(name, place, self._shape(parameter), required)
            elif required and name not in self._credentials and not _TRANSPORT.search(name):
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


def _media(part: Map) -> Map:
    """What holds the schema of a body, a response or a parameter. In Swagger 2 that is the part itself."""
    content = as_map(part.get("content"))
    return next((as_map(content[kind]) for wanted in _MEDIA for kind in content if wanted in kind), part)
