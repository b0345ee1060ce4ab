"""The OpenAPI 3.1 description of a domain's REST side."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from evalctl.contract.version import TOOL_VERSION
from evalctl.conversation.serving.rest.arguments import ArgumentReader
from evalctl.conversation.serving.rest.responses import DEFAULT_ERROR_BODY, WITHOUT_BODY
from evalctl.conversation.serving.rest.routes import TOOLS_PATH, ToolRoute
from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.tools.mock_tool import MockTool

Map = dict[str, Any]

_SCHEMAS = "#/components/schemas/"
# No tool's name has a dot.
_ERROR = "evalctl.Error"
_WITH_QUERY, _WITH_BODY = ("GET", "DELETE"), ("POST", "PUT", "PATCH")
# A schema with any other keyword says more than its properties can, one by one.
_PLAIN_KEYWORDS = {"type", "properties", "required", "additionalProperties", "title", "description"}
_SCALARS = ("string", "number", "integer", "boolean")
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array"}
_TEMPLATES = {"$status": {"type": "integer"}, "$count": {"type": "integer"}, "$result": {}}


def describe(compiled: CompiledDomain, readers: Mapping[str, ArgumentReader], url: str) -> Map:
    """Each tool once: at its own route if OpenAPI can say that, and otherwise at `POST /tools/<name>`."""
    spec = compiled.spec
    paths: dict[str, Map] = {}
    schemas = {_ERROR: _shape_of(spec.error_body or DEFAULT_ERROR_BODY)}
    # OpenAPI lets paths that differ only in the names of their params be spelled one way.
    spellings: dict[str, str] = {}
    for name, tool in compiled.tools.items():
        own = _at_own_route(tool, readers[name])
        if own is not None:
            route, path, operation = own
            is_free = spellings.setdefault(route.pattern.pattern, path) == path
            if (
                is_free
                and paths.setdefault(path, {}).setdefault(route.method.lower(), operation) is operation
            ):
                continue
        schemas[name] = _moved(tool.schema().input_schema, f"{_SCHEMAS}{name}")
        operation = _operation(tool, {}) | {
            "requestBody": _json({"$ref": f"{_SCHEMAS}{name}"}, required=True)
        }
        paths[f"{TOOLS_PATH}{name}"] = {"post": operation}
    return {
        "openapi": "3.1.0",
        "info": {"title": spec.name, "description": spec.description or "", "version": TOOL_VERSION},
        "servers": [{"url": url}],
        "paths": paths,
        "components": {"schemas": schemas},
    }


def _at_own_route(tool: MockTool, reader: ArgumentReader) -> tuple[ToolRoute, str, Map] | None:
    http, schema = tool.spec.http, tool.schema().input_schema
    if http is None or not schema.keys() <= _PLAIN_KEYWORDS or _moved(schema, "elsewhere") != schema:
        return None
    route = ToolRoute(tool.spec.name, http)
    in_path = [reader.param_named(name) or "" for name in route.names]
    rest = dict(schema.get("properties", {}))
    is_expressible = route.method in (*_WITH_QUERY, *_WITH_BODY) and not route.fixed_query
    if not is_expressible or len(rest.keys() & in_path) < len(in_path):
        return None
    required = [name for name in schema.get("required", ()) if name not in in_path]
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": rest.pop(name)} for name in in_path
    ]
    operation = _operation(tool, _shape_of(http.response) if http.response else {})
    if route.method in _WITH_QUERY:
        parameters += [_in_query(name, each, name in required) for name, each in rest.items()]
    elif rest or schema.get("additionalProperties") is not False:
        body = schema | {"properties": rest, "required": required}
        operation["requestBody"] = _json(body, required=bool(required))
    return route, route.spelled_with(in_path), operation | ({"parameters": parameters} if parameters else {})


def _operation(tool: MockTool, result: Map) -> Map:
    status = tool.spec.success_status
    success = {"description": _PHRASES.get(status, "Success")} | (
        {} if status in WITHOUT_BODY else _json(result)
    )
    failure = _json({"$ref": f"{_SCHEMAS}{_ERROR}"}, description="The call failed.")
    return {
        "operationId": tool.spec.name,
        "description": tool.spec.description,
        "responses": {str(status): success, "default": failure},
    }


def _in_query(name: str, schema: Any, required: bool) -> Map:
    """What is more than a scalar or a list of them is sent as JSON text."""
    is_flat = _is_scalar(schema) or (isinstance(schema, dict) and _is_scalar(schema.get("items")))
    return {"name": name, "in": "query", "required": required} | (
        {"schema": schema} if is_flat else _json(schema)
    )


def _is_scalar(schema: Any) -> bool:
    written = schema.get("type") if isinstance(schema, dict) else None
    return any(kind in _SCALARS for kind in (written if isinstance(written, list) else [written]))


def _json(schema: Any, **beside: Any) -> Map:
    return {"content": {"application/json": {"schema": schema}}, **beside}


def _moved(schema: Any, home: str) -> Any:
    """A schema whose references to its own parts still lead there once it is at `home` in the document."""
    if isinstance(schema, list):
        return [_moved(item, home) for item in schema]
    if not isinstance(schema, dict) or "$id" in schema:
        return schema
    moved = {key: _moved(item, home) for key, item in schema.items()}
    if isinstance(target := schema.get("$ref"), str) and target.partition("/")[0] == "#":
        moved["$ref"] = home + target[1:]
    return moved


def _shape_of(template: Any) -> Map:
    """The schema of what an `error_body` or a route's `response` gives."""
    if isinstance(template, dict):
        properties = {name: _shape_of(item) for name, item in template.items()}
        return {"type": "object", "properties": properties, "required": list(properties)}
    if isinstance(template, str) and (name := template.partition(".")[0]) in _TEMPLATES:
        return _TEMPLATES[name]
    return {"type": _JSON_TYPES.get(type(template), "null")}
