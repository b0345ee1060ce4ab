"""The one JSON object in which every verb answers."""

from typing import Any

from msgspec import Struct

from evalctl.contract.commands import Command
from evalctl.contract.errors import Failure, Notice
from evalctl.contract.paging import Pagination, Truncated


class Meta(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The facts about one call, beside its answer.

    `data_hash` is the SHA-256 of `data` as canonical JSON, and null when the command failed.
    """

    request_id: str
    ts_iso: str
    data_hash: str | None
    contract_version: str
    elapsed_ms: int
    pagination: Pagination | None = None
    truncated: Truncated | None = None
    inferctl: dict[str, Any] | None = None


class Envelope(Struct, frozen=True, kw_only=True):
    """The JSON object in which a verb answers.

    `ok` says that the command did its job, not that the agent passed.
    """

    ok: bool
    tool_version: str
    data: Any
    meta: Meta
    warnings: tuple[Notice, ...]
    commands: tuple[Command, ...]
    errors: tuple[Failure, ...]
