"""Which of a request's values are the client's login. No tool takes one, so no transcript holds one."""

import re
from collections import Counter
from collections.abc import Sequence

from evalctl.drafting.openapi.names import singular, snake_case, words
from evalctl.drafting.openapi.operations import PLACEHOLDER, ApiInput, Operation
from evalctl.drafting.openapi.shapes import ApiShape, ApiShapes

_CERTAIN = re.compile(
    r"(\w+_)?(api_?(key|token|secret|password)|(access|auth|bearer|oauth|refresh|session|private)_?token"
    r"|(client|consumer|app|application)_secret|(consumer|app|auth|secret|subscription|access|developer)_key)"
    r"|(x_)?(auth|credentials?|jwt)"
)
# These are as often a matter of business: a card's token, a new user's password, a setting's key.
_POSSIBLE = re.compile(
    r"(\w+_)?(token|key|secret|password|signature|sig|authorization|authentication)|(app|client)_?id"
)
_SAYS_LOGIN = re.compile(
    r"authenticat|\blogin\b|\b(api|access|auth|oauth|bearer) (key|token)|credential", re.IGNORECASE
)
_IN_HEADER = re.compile(
    r"(^|_)(auth|authorization|authentication|token|secret|signature|password|cookie|hmac)(_|$)"
)
# In a query, with nothing said of it.
_BARE = ("token", "password", "sig", "signature")
_FEWEST_USES = 3


def is_surely_credential(name: str) -> bool:
    return _CERTAIN.fullmatch(snake_case(name)) is not None


def fields_to_take(shapes: ApiShapes, shape: ApiShape) -> dict[str, ApiShape]:
    """The fields of an object that a tool takes: those that a client may write, less its credentials."""
    return {
        name: field for name, field in shapes.writable_fields(shape).items() if not is_surely_credential(name)
    }


def drop_credentials(operations: Sequence[Operation], declared: Sequence[tuple[str, str]]) -> None:
    """Takes the client's login out of each operation's inputs.

    `declared` are the names and places in the spec's security schemes.
    """
    uses = Counter(name for operation in operations for name in {each.name for each in operation.inputs})
    everywhere = {name for name, times in uses.items() if times >= max(_FEWEST_USES, len(operations) * 0.75)}
    known = {name.lower() for name, _ in declared}

    def is_credential(sent: ApiInput) -> bool:
        name = snake_case(sent.name)
        # A scheme's `key` or `user` says nothing of a field of that name in a body.
        if (sent.name.lower() in known and sent.place in ("query", "header")) or is_surely_credential(name):
            return True
        if sent.place == "header" and _IN_HEADER.search(name):
            return True
        says_so = _SAYS_LOGIN.search(sent.shape.description) is not None
        is_bare = name in _BARE and sent.place == "query" and not sent.shape.description
        return _POSSIBLE.fullmatch(name) is not None and (says_so or is_bare or sent.name in everywhere)

    in_query = [name for name, place in declared if place == "query"]
    logins = {*in_query, *(each.name for one in operations for each in one.sent if is_credential(each))}
    # An API that takes its login in the query takes it in a form too. A `key` there is as often a row's.
    in_form = {name for name in logins if _POSSIBLE.fullmatch(snake_case(name)) and name.lower() != "key"}
    for operation in operations:
        for sent in list(operation.inputs):
            is_in_form = operation.is_form and sent.name in in_form and not sent.shape.description
            is_key = sent.place == "path" and _names_a_row(operation.path, sent.name)
            if (is_credential(sent) or is_in_form) and not is_key:
                operation.drop(sent)
        # A scheme's parameter is in every request, and in no operation's list.
        operation.ignored += [name for name in in_query if name not in operation.ignored]


def _names_a_row(path: str, name: str) -> bool:
    """As in `/api_keys/{api_key}`."""
    before = next(path[: found.start()] for found in PLACEHOLDER.finditer(path) if found[1] == name)
    return singular(words(before))[-1:] == words(name)[-1:]
