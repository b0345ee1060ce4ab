"""The data of a drafting `init`, and of `review`."""

from typing import Literal

from msgspec import Struct

from evalctl.scores.usage import Usage

StepName = Literal["sop", "transcripts"]

NOT_PICKED = "--include did not pick it."


class LeftOut(Struct, frozen=True):
    """An operation that is not a tool. `operation` is its method and path."""

    operation: str
    reason: str


class SelfCheck(Struct, frozen=True):
    """How many drafted tools did what the spec says when they were called. One that failed has a note."""

    passed: int
    failed: int


class OpenApiData(Struct, frozen=True, kw_only=True):
    """What was drafted from an OpenAPI file.

    `operations` is `tools` plus `left_out_count`. `left_out` has the first 50; the draft lists all.
    """

    file: str
    operations: int
    tools: int
    tables: int
    rows: int
    notes: int
    self_check: SelfCheck
    left_out: tuple[LeftOut, ...]
    left_out_count: int


class Scrubbed(Struct, frozen=True):
    """How many values were replaced. One that recurs counts once for each conversation."""

    emails: int
    phones: int
    cards: int


class DraftPlan(Struct, frozen=True, kw_only=True):
    """The model calls that a draft needs, and the most that they can cost.

    A source needs no call if it is in the domain already, or if its answer was kept. `bound_usd` is null when
    the model has no price, and `scrubbed` when there are no transcripts.
    """

    calls: int
    already_drafted: int
    already_answered: int
    model: str
    provider: str
    region: str | None
    bound_usd: float | None
    prices_date: str
    scrubbed: Scrubbed | None


class Undrafted(Struct, frozen=True):
    """A source that got no usable answer."""

    source: str
    reason: str


class StepData(Struct, frozen=True, kw_only=True):
    """What a model drafted from the SOP, or from the transcripts.

    `added` has the ids of the first 50 new invariants or tasks, and `failed` the first 50 failures.
    """

    step: StepName
    sources: int
    already_drafted: int
    added: tuple[str, ...]
    added_count: int
    soft_rules: int
    failed: tuple[Undrafted, ...]
    failed_count: int
    usage: Usage


class DraftData(Struct, frozen=True, kw_only=True):
    """The answer of `init` when it drafts a domain.

    `files` were written, or with `dry_run` would be. A step that did not run is null.
    """

    suite: str
    suite_dir: str
    dry_run: bool
    files: tuple[str, ...]
    pending_count: int
    openapi: OpenApiData | None
    plan: DraftPlan | None
    sop: StepData | None
    transcripts: StepData | None


class ReviewItem(Struct, frozen=True, kw_only=True):
    """A tool, an invariant, a task or a criterion under review.

    `ref` names just this item for --accept. `quote` is the words of `source` that it rests on.
    """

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
    """The answer of `review`. `pending` is paged, and `pending_count` is its whole length."""

    suite: str
    pending: tuple[ReviewItem, ...]
    pending_count: int


class AcceptedItem(Struct, frozen=True):
    """An item that --accept named, as it was. If it was pending, `changed` is true and its notes are gone."""

    item: ReviewItem
    changed: bool


class AcceptData(Struct, frozen=True, kw_only=True):
    """The answer of `review --accept`.

    `items` has each one that was named, and `accepted` is the first. `changed` is true if any was pending.
    """

    suite: str
    accepted: ReviewItem
    changed: bool
    items: tuple[AcceptedItem, ...]
    pending_count: int
