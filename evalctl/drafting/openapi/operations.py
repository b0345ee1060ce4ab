"""A spec's operations, in one form for OpenAPI 3 and Swagger 2."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, structs

from evalctl.domain.world.values import as_text
from evalctl.drafting.openapi.shapes import ApiShape, ApiShapes
from evalctl.drafting.openapi.spec import UNRESOLVED, Map, as_list, as_map
from evalctl.files.formats.json_reader import json_or_text
from evalctl.payloads.drafting import LeftOut

PLACEHOLDER = re.compile(r"\{\+?([^{}=*]+)[^{}]*\}")

_METHODS = ("get", "post", "put", "patch", "delete")
_OTHER_METHODS = ("head", "options", "trace", "query")
_MEDIA = ("application/json", "json", "x-www-form-urlencoded", "multipart", "")
_TRANSPORT = re.compile(r"content-.*|accept.*|user-agent|host", re.IGNORECASE)
# The name of an example that shows how to go wrong.
_FAILURE = re.compile(r"bad|invalid|not.?found|error|fail|missing|unauthori[sz]ed|forbidden", re.IGNORECASE)
_DELIMITERS = {"pipeDelimited": "|", "pipes": "|", "spaceDelimited": " ", "ssv": " ", "tsv": "\t", "csv": ","}


class ApiInput(Struct, frozen=True):
    """A value that a caller sends. `place` is path, query, header, body (a field) or whole (the body).

    `delimiter` stands between the items of a list in a query. Without one, the name is repeated.
    """

    name: str
    place: str
    shape: ApiShape
    required: bool
    delimiter: str = ""


class Operation:
    """One method at one path of a spec, read from the path's `item` and what is `written` under the method.

    `refusals` describes each 4xx status, and `errors` has the schemas of their bodies. `status` is that of a
    success. `doubts` are the parts that could not be read. `ignored` are fields that a client may send and
    no tool takes. `resource_path` is the path without a credential.
    """

    def __init__(self, shapes: ApiShapes, method: str, path: str, item: Map, written: Map) -> None:
        self._spec, self._shapes = shapes.spec, shapes
        self.method, self.path, self.route = method, path, f"{method.upper()} {path}"
        self.resource_path = path
        self.ignored: list[str] = []
        self.body = ApiShape()
        self.body_examples: list[Any] = []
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

        self.inputs = [*self._inputs(parameters), *self._body(body, body.get("required") is True)]
        self.is_form = "form" in _media_type(body) or any(each.get("in") == "formData" for each in parameters)
        self.result_schema = _media(success).get("schema")
        self.result = shapes.of(self.result_schema)
        self.answer_headers = [name.lower() for name in as_map(success.get("headers"))]
        code = next((code for code, each in answers.items() if each is success), "")
        self.status = int(code) if re.fullmatch("2[0-9][0-9]", code) else 200
        failures = (code for code, each in answers.items() if code[:1] in ("4", "d") and each is not success)
        self.errors = {code: _media(answers[code]).get("schema") for code in failures}
        self.examples = list(self._examples(success))
        self.refusals = {
            code: as_text(each.get("description")) for code, each in answers.items() if code[:1] == "4"
        }
        self.doubts = [part[UNRESOLVED] for part in (*parameters, body, success) if UNRESOLVED in part]
        if not re.search(r"^$|json|form|\*/\*", kind := _media_type(body)):
            self.doubts.append(f"The API takes {kind}, and the draft takes JSON or a form.")
        if not re.search(r"^$|json|\*/\*", kind := _media_type(success)):
            self.doubts.append(f"The API answers with {kind}, and the draft with JSON.")
        if not successes and any(code.startswith("3") for code in answers):
            self.doubts.append("The API answers with a redirect, and the draft with JSON.")

    @property
    def sent(self) -> list[ApiInput]:
        """The inputs in the query and the body."""
        return [each for each in self.inputs if each.place not in ("path", "header")]

    def input(self, place: str, name: str) -> ApiInput:
        return next(each for each in self.inputs if (each.place, each.name) == (place, name))

    def drop(self, sent: ApiInput) -> None:
        """Take an input for no argument. A client may still send it."""
        self.inputs.remove(sent)
        if sent.place == "path":
            self.resource_path = PLACEHOLDER.sub(
                lambda at: "" if at[1] == sent.name else at[0], self.resource_path
            )
        elif sent.place != "header":
            self.ignored.append(sent.name)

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
            elif place in ("path", "query") or (place == "header" and not _TRANSPORT.fullmatch(name)):
                style = as_text(parameter.get("style") or parameter.get("collectionFormat"))
                delimiter = _DELIMITERS.get(style, "," if parameter.get("explode") is False else "")
                yield ApiInput(name, place, self._shape(parameter), required, delimiter)

    def _shape(self, parameter: Map) -> ApiShape:
        shape = self._shapes.of(_media(parameter).get("schema", parameter))
        return structs.replace(
            shape,
            description=as_text(parameter.get("description")) or shape.description,
            examples=(parameter["example"],) if "example" in parameter else shape.examples,
        )

    def _body(self, body: Map, required: bool) -> Iterator[ApiInput]:
        shape = self._shapes.of((media := _media(body)).get("schema"))
        if "schema" in media:
            self.body, self.body_examples = shape, [*self._examples(body), *shape.examples]
        if shape.fields and shape.type == "object":
            self.ignored += [name for name in shape.fields if self._shapes.field(shape, name).read_only]
            for name, field in self._shapes.writable_fields(shape).items():
                yield ApiInput(name, "body", field, name in shape.required)
        elif "schema" in media:
            yield ApiInput("body", "whole", structs.replace(shape, type=shape.type or "object"), required)

    def _examples(self, part: Map) -> Iterator[Any]:
        media = _media(part)
        named = [each for name, each in as_map(media.get("examples")).items() if not _FAILURE.search(name)]
        if "content" in part:
            named = [self._spec.resolve(example).get("value") for example in named]
        for example in (media.get("example"), *named):
            if isinstance(example, str):
                example = json_or_text(example)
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
    return as_map(part["content"][kind]) if (kind := _media_type(part)) else part


def _media_type(part: Map) -> str:
    return next((kind for wanted in _MEDIA for kind in as_map(part.get("content")) if wanted in kind), "")
