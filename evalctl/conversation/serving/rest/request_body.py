"""What a request sends in its query and its body."""

import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl

from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.requests import Request
from starlette.types import Message

from evalctl.contract.words import count
from evalctl.files.formats import json_reader

_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
_BRACKETED = re.compile(r"([^\[\]]+)((?:\[[^\[\]]*\]){1,10})")


class Fields(dict[str, Any]):
    """Values from a query or a form. All are text, or lists and maps of text."""


def fields_of_query(query: bytes) -> Fields:
    if not query:
        return Fields()
    return nested_fields(parse_qsl(query.decode(errors="replace"), keep_blank_values=True))


async def sent_in_body(request: Request, body: bytes) -> Any:
    """JSON, or the fields of a form. What is neither comes back as text, which no tool takes.

    That text quotes nothing of the body, which may hold a credential.
    """
    if not body.strip():
        return {}
    is_form = request.headers.get("content-type", "").lower().startswith(_FORMS)
    try:
        # curl calls any body a form unless it is told otherwise.
        if is_form and not body.lstrip().startswith(b"{"):
            return await _form(request, body)
        return json_reader.loads(body.decode(json.detect_encoding(body)))
    except json.JSONDecodeError as error:
        return f"<not JSON: {error}>"
    except (ValueError, RecursionError, MultiPartException, HTTPException):
        return f"<not JSON: {count(len(body), 'byte')}>"


async def _form(request: Request, body: bytes) -> Fields:
    async def receive() -> Message:
        return {"type": "http.request", "body": body}

    async with Request(request.scope, receive).form() as form:
        pairs = [
            (name, value if isinstance(value, str) else (await value.read()).decode(errors="replace"))
            for name, value in form.multi_items()
        ]
    return nested_fields(pairs)


def nested_fields(pairs: Iterable[tuple[str, str]]) -> Fields:
    """The pairs of a query or a form, as data.

    `a[b]=1` makes a map. `a[]=1`, `a[0]=1` and a name that is repeated make a list.
    """
    root: dict[str, Any] = {}
    for name, value in pairs:
        found = _BRACKETED.fullmatch(name)
        *parents, last = [found[1], *found[2][1:-1].split("][")] if found else [name]
        holder = root
        for step in parents:
            if not isinstance(holder.get(step), dict):
                holder[step] = {}
            holder = holder[step]
        last = last if last or not parents else str(len(holder))
        earlier = holder.get(last)
        holder[last] = (
            value if earlier is None else [*(earlier if isinstance(earlier, list) else [earlier]), value]
        )
    return Fields({name: _with_lists(value) for name, value in root.items()})


def _with_lists(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    items = {key: _with_lists(item) for key, item in value.items()}
    return list(items.values()) if list(items) == [str(index) for index in range(len(items))] else items
