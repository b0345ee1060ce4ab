"""A tool's answer as an HTTP response."""

import json
import math
from collections.abc import Mapping
from typing import Any

import msgspec
from starlette.responses import Response

from evalctl.conversation.live import CallAnswer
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
    answer: CallAnswer, error_body: dict[str, Any] | None, wrapper: dict[str, Any] | None = None
) -> Response:
    result = answer.result
    if result.ok:
        return json_response(_wrapped(result.result, wrapper) if wrapper else result.result, result.status)
    headers = None if answer.retry_after is None else {"retry-after": str(math.ceil(answer.retry_after))}
    return json_response(error_data(result, error_body), result.status, headers)


def error_data(result: ToolResult, error_body: dict[str, Any] | None) -> Any:
    scope = Scope(params=_ERROR_NAMES, args={"message": result.error, "status": result.status})
    return scope.value(error_body or DEFAULT_ERROR_BODY)


def _wrapped(result: Any, wrapper: dict[str, Any]) -> Any:
    count = len(result) if isinstance(result, list) else 1
    return Scope(results={"result": result, "count": count}).value(wrapper)
