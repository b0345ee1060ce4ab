"""A tool's answer as an HTTP response."""

import json
import math
from collections.abc import Mapping
from typing import Any

import msgspec
from starlette.responses import Response

from evalctl.conversation.serving.rest.dropping import without_fields
from evalctl.conversation.serving.rest.routes import ToolRoute
from evalctl.conversation.trials.live import CallAnswer
from evalctl.domain.spec.tools import Param
from evalctl.domain.tools.calls import ToolResult
from evalctl.domain.world.templates import Scope

DEFAULT_ERROR_BODY = {"error": "$message"}
WITHOUT_BODY = (204, 205, 304)

_ERROR_NAMES = {"message": Param("string"), "status": Param("integer")}


def json_response(data: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    if status in WITHOUT_BODY:
        return Response(status_code=status, headers=headers)
    try:
        body = msgspec.json.encode(data)
    except UnicodeEncodeError:  # Half of a surrogate pair, as from a model that cut an emoji short.
        body = json.dumps(data).encode()
    return Response(body, status, headers, "application/json")


def response_to(
    answer: CallAnswer, error_body: dict[str, Any] | None, route: ToolRoute | None = None
) -> Response:
    result = answer.result
    if result.ok:
        data = wrapped_result(result.result, route)
        return json_response(without_fields(data, route.omit) if route else data, result.status)
    headers = None if answer.retry_after is None else {"retry-after": str(math.ceil(answer.retry_after))}
    return json_response(error_data(result, error_body), result.status, headers)


def error_data(result: ToolResult, error_body: dict[str, Any] | None) -> Any:
    scope = Scope(params=_ERROR_NAMES, args={"message": result.error, "status": result.status})
    return scope.value(error_body or DEFAULT_ERROR_BODY)


def wrapped_result(result: Any, route: ToolRoute | None) -> Any:
    if route is None or not route.response:
        return result
    count = len(result) if isinstance(result, list) else 1
    return Scope(results={"result": result, "count": count}).value(route.response)
