"""What a recorded tool result says of its call: that it succeeded, that it failed, or neither."""

import ast
import re
import warnings
from contextlib import suppress
from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct

from evalctl.conversation.recorded.placing import name_letters
from evalctl.conversation.recorded.steps import RecordedCall
from evalctl.domain.spec.tools import Tool
from evalctl.domain.tools.params import as_number
from evalctl.domain.world.templates import INLINE
from evalctl.domain.world.values import as_text, is_number, leaves, lookup, plain
from evalctl.files.formats import json_reader

# A call that was `refused` had no effect. One that was `interrupted`, as by a timeout, may have had one.
Outcome = Literal["ok", "refused", "interrupted", "unknown"]

TIMEOUT = re.compile(r"(?i)time[d -]*out|deadline.exceeded|\b504\b")
RATE_LIMIT = re.compile(r"(?i)rate.?limit|too many requests|\b429\b")
NOT_FOUND = re.compile(r"(?i)not.?found|no such|does not exist|\b404\b")
_OUTAGE = re.compile(
    r"(?i)(?:^|http\D{0,10}|status\D{0,10}|error\W+)5\d\d\b|server.?error|bad gateway|service.?unavailable"
    r"|connect(?:ion)?.?(?:error|reset|closed|aborted|lost)|econnreset|socket hang up"
)
_SAYS_ERROR = re.compile(
    r"\s*(?:(?i:error|exception|failed|failure|timeout|traceback|an error|tool (?:call |execution )?failed)\b"
    r"|\w+(?:Error|Exception)\b|(?:HTTP )?[45]\d\d [A-Z][a-z]+)"
)
_ERROR_LABEL = re.compile(r"\s*Error:\s*")
_SAYS_DONE = re.compile(r"(?i)\W*(?:ok|done|true|success(?:ful)?|succeeded)\W*")
# A map of nothing but these is a remark, and no record.
_REMARK_FIELDS = {"message", "msg", "detail", "reason", "title", "type", "code"}
_REMARK_FIELDS |= {"status", "status_code", "statusCode"}
_HTTP_FIELDS = {"statusCode", "statusMessage", "body", "headers", "multiValueHeaders", "isBase64Encoded"}
# These are matched by their letters alone.
_ERROR_FIELDS = ("error", "errors", "errormessage", "errormsg", "errorcode", "iserror", "exception")
_FOUND_FIELDS = ("found", "exists", "verified", "valid", "match")
_NO_ERROR = re.compile(r"(?i)0+|2\d\d|none|null|false|ok|success|no[ _-]?errors?")
_FAILED_STATUS = ("error", "failed", "failure")
_DOUBTFUL_STATUS = (*_FAILED_STATUS, "rejected", "declined", "denied", "refused")
_LONGEST_LITERAL = 200_000
_NO_LITERAL = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


class Answer(Struct, frozen=True):
    """A recorded result, read. `result` is without the wrapper of its protocol or its route."""

    outcome: Outcome
    result: Any = None
    error: str | None = None
    is_recorded: bool = True


def read_answer(call: RecordedCall, tool: Tool | None, key_field: str | None) -> Answer:
    """`tool` is None if the domain lacks it. `key_field` is that of the table whose rows it returns."""
    if call.answer is None:
        if call.failed:
            return Answer("interrupted", error="The call failed, and its error was not recorded.")
        return Answer("unknown", is_recorded=False)
    value, is_marked = _unwrapped(parsed(call.answer))
    is_refusal = tool is not None and is_domains_error(_error_text(value) if _is_remark(value) else "", tool)
    if call.failed or is_marked or is_refusal or _says_error(value, tool, key_field):
        error = _error_text(value)
        is_open = any(each.search(call.answer) for each in (TIMEOUT, _OUTAGE)) or _status(value) >= 500
        is_open = is_open and not (tool is not None and is_domains_error(error, tool))
        return Answer("interrupted" if is_open else "refused", error=error)
    if tool is None or tool.python is not None:
        return Answer("ok", value)
    value = _without_route_wrapper(value, tool)
    args = call.args if isinstance(call.args, dict) else {}
    is_open = _leaves_it_open(value, tool) or _may_say_no(value, tool, args, key_field)
    return Answer("unknown" if is_open else "ok", value)


def parsed(text: str) -> Any:
    """JSON, a Python literal as `str()` writes one, or else the text."""
    with suppress(ValueError):
        value = json_reader.loads(text)
        return parsed(value) if isinstance(value, str) and value.startswith(("{", "[")) else value
    if text.startswith(("{", "[")) and len(text) <= _LONGEST_LITERAL:
        with suppress(*_NO_LITERAL), warnings.catch_warnings(action="ignore"):
            return plain(ast.literal_eval(text))
    return text


def _unwrapped(value: Any) -> tuple[Any, bool]:
    """What is inside the wrapper of MCP, HTTP or evalctl, and whether that says that it is an error."""
    match value:
        case {"content": [{"type": "text", "text": str(text)}]}:
            return parsed(text), value.get("isError") is True
        case {"statusCode": int(status), "body": body} if (
            200 <= status < 300 and value.keys() <= _HTTP_FIELDS
        ):
            return parsed(body) if isinstance(body, str) else body, False
        case [{"type": "text", "text": str(text)}]:
            return parsed(text), False
        case {"ok": True, "result": result} if value.keys() <= {"ok", "result", "error", "status"}:
            return result, False
    return value, False


def _without_route_wrapper(value: Any, tool: Tool) -> Any:
    wrapper = tool.http and tool.http.response
    for keys, leaf in leaves(wrapper or {}):
        if leaf == "$result" and isinstance(inner := lookup(value, ".".join(map(str, keys))), dict | list):
            return inner
    return value


def _is_remark(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, dict) and value.keys() <= _REMARK_FIELDS)


def _status(value: Any) -> float:
    """The HTTP status that a body states, or 0."""
    fields = ("status", "status_code", "statusCode", "code", "error.status", "error.code")
    stated = (lookup(value, field) for field in fields if isinstance(value, dict))
    return next((each for each in map(as_number, stated) if is_number(each) and 400 <= each <= 599), 0)


def _says_error(value: Any, tool: Tool | None, key_field: str | None) -> bool:
    """A field of a row or of the tool's own `respond` is a part of the result, whatever it is called."""
    if not isinstance(value, dict):
        return isinstance(value, str) and _SAYS_ERROR.match(value) is not None
    if key_field in value and len(value.keys() - _REMARK_FIELDS) > 2:
        return False
    respond = tool.ops[tool.returns].respond if tool is not None and tool.ops else None
    if tool is not None and isinstance(respond, dict) and respond:
        # Where the domain's tool fails a check, the real one may answer `verified: false`.
        if tool.checks and any(each is True and value.get(name) is False for name, each in respond.items()):
            return True
        if respond.keys() <= value.keys():
            return False
    fields = {name_letters(str(name)): each for name, each in value.items()}
    inner = next(iter(value.values())) if len(value) == 1 else None
    return (
        any(fields.get(name) and not _NO_ERROR.fullmatch(as_text(fields[name])) for name in _ERROR_FIELDS)
        or any(fields.get(name) is False for name in ("ok", "success"))
        or as_text(fields.get("status")).lower() in _FAILED_STATUS
        or (_status(value) > 0 and not any(fields.get(name) is True for name in ("ok", "success")))
        or (isinstance(inner, dict) and _says_error(inner, tool, key_field))
    )


def _error_text(value: Any) -> str:
    fields = ("error.message", "error", "errors.0.message", "errors.0", "message", "detail")
    texts = (lookup(value, field) for field in fields if isinstance(value, dict))
    text = next((each for each in texts if isinstance(each, str) and each), as_text(value))
    label = _ERROR_LABEL.match(text)
    return text[label.end() if label else 0 :] or "The call failed."


def is_domains_error(text: str, tool: Tool) -> bool:
    """Whether the text is one of the errors that the domain gives the tool."""
    errors = [check.error for check in tool.checks if isinstance(check.error, str)]
    errors += [f"{op.table} ${{key}} not found" for op in tool.ops if op.key is not None]
    return bool(text) and any(_pattern(error).fullmatch(text) for error in errors)


@lru_cache(maxsize=1024)
def _pattern(template: str) -> re.Pattern[str]:
    """A template with no words of its own would fit any text, so it fits none."""
    words = INLINE.split(template)[::2]
    return re.compile(".{0,200}".join(map(re.escape, words)) if "".join(words).strip() else "(?!)")


def _leaves_it_open(value: Any, tool: Tool) -> bool:
    """Prose where the domain's tool gives data may as well be a refusal, and nothing may be "not found"."""
    op = tool.ops[tool.returns]
    if op.table is None and not isinstance(op.respond, dict):
        return False
    if value in (None, "", {}, []):
        return op.get is not None
    if value is False:
        return True
    said = [leaf for _, leaf in leaves(value)] if _is_remark(value) else None
    if said is None or (
        isinstance(value, dict) and isinstance(op.respond, dict) and op.respond.keys() <= value.keys()
    ):
        return False
    return not any(_SAYS_DONE.fullmatch(as_text(each)) or each in (200, 201, 204) for each in said)


def _may_say_no(value: Any, tool: Tool, args: dict[str, Any], key_field: str | None) -> bool:
    """Whether it is no more than `found: false`, or a written row with a status such as `declined`."""
    op = tool.ops[tool.returns]
    if not isinstance(value, dict):
        return False
    if op.get and key_field in value:
        return any(value.get(name) is False for name in _FOUND_FIELDS) and value.keys() <= {
            key_field,
            *args,
            *_FOUND_FIELDS,
            *_REMARK_FIELDS,
        }
    if op.table is None and not (isinstance(op.respond, dict) and op.respond.keys() - value.keys()):
        return False
    written, status = op.set or op.values or {}, as_text(value.get("status"))
    was_asked_for = status in (written.get("status"), *args.values())
    if (op.create or "status" in written) and status.lower() in _DOUBTFUL_STATUS and not was_asked_for:
        return True
    news = [each for name, each in value.items() if name not in _REMARK_FIELDS and name not in args]
    is_of_row = op.update is not None and key_field in value and not value.keys().isdisjoint(written)
    return bool(news) and not is_of_row and all(each is False for each in news)
