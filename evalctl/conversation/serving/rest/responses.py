"""A tool's answer as an HTTP response."""

import math
from collections.abc import Mapping
from typing import Any

import msgspec
from starlette.responses import Response

from evalctl.conversation.live import CallAnswer
from evalctl.domain.spec.tools import Param
from evalctl.domain.world.templates import Scope

DEFAULT_ERROR_BODY = {"error": "$message"}

_ERROR_NAMES = {"message": Param("string"), "status": Param("integer")}
_WITHOUT_BODY = (204, 205, 304)


def json_response(data: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    if status in _WITHOUT_BODY:
        return Response(status_code=status, headers=headers)
    return Response(msgspec.json.encode(data), status, headers, "application/json")


def response_to(answer: CallAnswer, error_body: dict[str, Any] | None) -> Response:
    result = answer.result
    if result.ok:
        return json_response(result.result, result.status)
    scope = Scope(params=_ERROR_NAMES, args={"message": result.error, "status": result.status})
    headers = None if answer.retry_after is None else {"retry-after": str(math.ceil(answer.retry_after))}
    return json_response(scope.value(error_body or DEFAULT_ERROR_BODY), result.status, headers)
