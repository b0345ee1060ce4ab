"""The error of a failed model call, and how an HTTP answer is sorted into its kinds."""

import re
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from evalctl.files.formats import json_reader
from evalctl.models.wordings import Meaning, meaning_of
from evalctl.scores.usage import TokenCounts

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
# These say that the account or the server is the obstacle, whatever words come with them.
_STATUSES_THAT_DECIDE = (401, 402, 408, 429, 503, 529)
_MEANT_AT_ANY_STATUS = ("out_of_money", "needs_chat")


@dataclass(eq=False)
class ChatError(Exception):
    """One failed attempt at a model call, with a `kind` that decides whether to try again.

    `cause` is in our words. `quoted` is in the server's or a library's, and may hold a secret.
    `broken_off` says that the request may have arrived, and so may be billed. `meaning` is what the
    server's words say beyond its status, and `tokens` is what it counted for the attempt, if anything.
    """

    kind: FailureKind
    cause: str
    quoted: str = ""
    hint: str = ""
    status: int | None = None
    retry_after: float = 0
    broken_off: bool = False
    meaning: Meaning | None = None
    tokens: TokenCounts | None = None


def certificate_hint(error: BaseException, variable: str = "SSL_CERT_FILE") -> str | None:
    """What to do about a certificate that does not verify. None for any other error."""
    if "CERTIFICATE_VERIFY_FAILED" not in str(error):
        return None
    return f"Use a host name that the certificate has, and set {variable} to a PEM file with its authority."


def unreachable(
    masked_url: str, error: BaseException, *, broken_off: bool, trust_variable: str = "SSL_CERT_FILE"
) -> ChatError:
    if hint := certificate_hint(error, trust_variable):
        return ChatError("fatal", f"The certificate of {masked_url} does not verify", str(error), hint=hint)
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
    meaning = meaning_of(_wording(error) if error else text)
    if status in _STATUSES_THAT_DECIDE and meaning not in _MEANT_AT_ANY_STATUS:
        meaning = None
    return ChatError(
        "fatal" if meaning == "out_of_money" else kind,
        cause,
        str(error.get("message") or text),
        status=status,
        retry_after=_retry_after(headers),
        meaning=meaning,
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
            match body:
                case {"choices": [{"error": dict(error)}, *_]}:
                    return error
            error = body.get("error") or body
            return error if isinstance(error, dict) else {"message": error}
    return {}


def _wording(error: dict[str, Any]) -> str:
    """An error's codes and messages, without the fields in which it quotes the prompt or the model."""
    nested = [error.get("innererror"), error.get("metadata")]  # Azure's, and a gateway's own provider's.
    parts = [error, *(part for part in nested if isinstance(part, dict))]
    keys = ("code", "type", "message", "detail", "raw")
    return " ".join(part[key] for part in parts for key in keys if isinstance(part.get(key), str))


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
