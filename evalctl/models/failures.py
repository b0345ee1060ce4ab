"""The error of a failed model call, and how an HTTP answer is sorted into its kinds."""

import re
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from evalctl.files.formats import json_reader

# busy: everyone should wait. flaky: this call may work next time. rejected: this request never will.
# fatal: no request will.
FailureKind = Literal["busy", "flaky", "rejected", "fatal"]

_KINDS: dict[int, FailureKind] = {
    **dict.fromkeys((429, 503, 529), "busy"),
    **dict.fromkeys((408, 409, 424), "flaky"),
    **dict.fromkeys((401, 402, 403, 404, 405, 501), "fatal"),
}
# For an error that comes with HTTP 200, the status that its type or code stands for.
_STATUS_WORDS = {
    "rate_limit": 429,
    "overloaded": 529,
    "authentication": 401,
    "api_key": 401,
    "permission": 403,
    "not_found": 404,
    "invalid_request": 400,
}
_OUT_OF_MONEY = re.compile(r"insufficient_quota|billing_error|credit balance is too low")


@dataclass(eq=False)
class ChatError(Exception):
    """One failed attempt at a model call, with a `kind` that decides whether to try again.

    `cause` is in our words. `quoted` is in the server's or a library's, and may hold a secret.
    `broken_off` says that the request may have arrived, and so may be billed.
    """

    kind: FailureKind
    cause: str
    quoted: str = ""
    hint: str = ""
    status: int | None = None
    retry_after: float = 0
    broken_off: bool = False


def unreachable(masked_url: str, error: BaseException, *, broken_off: bool) -> ChatError:
    cause = f"{masked_url} broke off the call" if broken_off else f"{masked_url} accepts no connection"
    hint = "Start the server, or correct its address."
    return ChatError("flaky", cause, str(error) or type(error).__name__, hint=hint, broken_off=broken_off)


def refused(masked_url: str, status: int, headers: Mapping[str, str], content: bytes | str) -> ChatError:
    """The error in an answer that holds no reply, whatever its status."""
    text = content.decode(errors="replace") if isinstance(content, bytes) else content
    error = _error_in(text)
    cause = f"{masked_url} answered HTTP {status}"
    if 200 <= status < 300:
        cause, status = f"{cause} with no reply in it", _status_meant(error)
    kind = _KINDS.get(status, "flaky" if status >= 500 else "rejected" if status >= 400 else "fatal")
    return ChatError(
        "fatal" if _OUT_OF_MONEY.search(text) else kind,
        cause,
        str(error.get("message") or text),
        status=status,
        retry_after=_retry_after(headers),
    )


async def check_access(
    list_models: Callable[[], Awaitable[object]], send_nothing: Callable[[], Awaitable[object]], hint: str
) -> None:
    """Raise if the address or the key is wrong. `hint` is for an error that has none of its own.

    Some servers list no models, and some list them to any key. An empty request, which is free, tells.
    """
    listing = await _failure_of(list_models, hint)
    if listing and listing.status not in (403, 404, 405) and _is_an_obstacle(listing):
        raise listing
    empty = await _failure_of(send_nothing, hint)
    # A server that lists its models is the right one, however badly it takes a request for nothing.
    in_doubt = listing is not None and _is_an_obstacle(listing)
    if empty and (empty.status == 401 or (in_doubt and _is_an_obstacle(empty))):
        raise empty


async def _failure_of(send: Callable[[], Awaitable[object]], hint: str) -> ChatError | None:
    try:
        await send()
    except ChatError as error:
        error.hint = error.hint or hint
        return error
    return None


def _is_an_obstacle(error: ChatError) -> bool:
    return error.kind != "rejected" and error.status not in (429, 501, 529)


def _error_in(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        body = json_reader.loads(text)
        body = body[0] if isinstance(body, list) and body else body
        if isinstance(body, dict):
            error = body.get("error") or body
            return error if isinstance(error, dict) else {"message": error}
    return {}


def _status_meant(error: dict[str, Any]) -> int:
    code = str(error.get("code") or error.get("status"))
    if re.fullmatch(r"[45][0-9][0-9]", code):
        return int(code)
    words = f"{code} {error.get('type')}".lower()
    return next((status for word, status in _STATUS_WORDS.items() if word in words), 502)


def _retry_after(headers: Mapping[str, str]) -> float:
    for name, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value := headers.get(name, "")):
            return float(value) * seconds
    from email.utils import parsedate_to_datetime

    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    return 0
