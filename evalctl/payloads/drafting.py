"""The data of a drafting `init`, and of `review`."""

from msgspec import Struct


class LeftOut(Struct, frozen=True):
    """An operation that is not a tool. `operation` is its method and path."""

    operation: str
    reason: str


class OpenApiData(Struct, frozen=True, kw_only=True):
    """`operations` is `tools` plus `left_out_count`. `left_out` has the first 50; the draft lists all."""

    file: str
    operations: int
    tools: int
    tables: int
    rows: int
    notes: int
    left_out: tuple[LeftOut, ...]
    left_out_count: int


class DraftData(Struct, frozen=True, kw_only=True):
    """`files` were written, or with `dry_run` would be. A step that was not asked for is null."""

    suite: str
    suite_dir: str
    dry_run: bool
    files: tuple[str, ...]
    pending_count: int
    openapi: OpenApiData | None


class ReviewItem(Struct, frozen=True, kw_only=True):
    """`ref` names just this item for --accept. `quote` is the words of `source` that it rests on."""

    ref: str
    kind: str
    id: str
    description: str | None
    source: str | None
    quote: str | None
    notes: tuple[str, ...]
    file: str
    line: int | None


class ReviewData(Struct, frozen=True, kw_only=True):
    """`pending` is paged, and `pending_count` is its whole length."""

    suite: str
    pending: tuple[ReviewItem, ...]
    pending_count: int


class AcceptData(Struct, frozen=True, kw_only=True):
    """`accepted` is the item as it was. If it was pending, `changed` is true and its notes are gone."""

    suite: str
    accepted: ReviewItem
    changed: bool
    pending_count: int
