"""The data of the verbs that write or prove a suite."""

from msgspec import Struct

from evalctl.scores.gates import Gate


class InitData(Struct, frozen=True, kw_only=True):
    """`removed` lists the first 100 of the files that --force deleted."""

    created: str
    suite: str
    suite_dir: str
    files: tuple[str, ...]
    removed: tuple[str, ...]
    removed_count: int
    removed_truncated: bool


class PendingItem(Struct, frozen=True):
    kind: str
    id: str
    file: str
    line: int | None


class ValidateData(Struct, frozen=True, kw_only=True):
    """`pending` is paged, and `pending_count` is its whole length. --strict adds the gate `strict`."""

    suite: str
    kind: str
    case_count: int
    valid: bool
    provisional: bool
    pending: tuple[PendingItem, ...]
    pending_count: int
    gates: tuple[Gate, ...]
