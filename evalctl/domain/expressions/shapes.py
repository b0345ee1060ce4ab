"""What is known of an expression's names before any trial, which is what validation holds it to."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct


class Shape(Struct, frozen=True):
    """What is known of a value without evaluating it.

    `of` is the table's name for a `table`, a `row` or a `key`, and that and its own for a `field`. For a
    `list` or a `page` it is the items' shape, and for `args` the params of each tool that may have them.
    """

    kind: Literal[
        "unknown",
        "world",
        "table",
        "row",
        "key",
        "field",
        "list",
        "page",
        "args",
        "call",
        "message",
        "tool",
        "role",
        "context",
    ] = "unknown"
    of: Any = None


UNKNOWN = Shape()
Shapes = Mapping[str, Shape]
