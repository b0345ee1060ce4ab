"""A changed row. It stands apart from the world, so that reading a stored trial imports none of that."""

from typing import Any, Literal

from msgspec import Struct

ChangedBy = Literal["agent", "event"]


class RowChange(Struct, frozen=True):
    """A row against the task's starting world. `before` is None if it was added, and `after` if removed.

    A row that both the agent and an event changed is the agent's.
    """

    table: str
    key: str
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    by: ChangedBy
