"""One page of a collection. A cursor is the id of the last item seen."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from msgspec import Struct

from evalctl.contract.errors import bad_value

T = TypeVar("T")

DEFAULT_LIMIT = 50
MAX_LIMIT = 1000


class Pagination(Struct, frozen=True):
    """Where a page stands in its list. `next_cursor` is the --cursor that gives the next page."""

    limit: int
    cursor: str | None
    next_cursor: str | None
    has_more: bool


class Truncated(Struct, frozen=True):
    """How much of a list is left. `omitted` counts the items after this page."""

    by_limit: bool
    omitted: int


class Page(Struct, Generic[T], frozen=True):
    """One page of a list.

    `stated` is false when everything fitted and nobody asked: the envelope then says nothing of paging.
    """

    items: tuple[T, ...]
    pagination: Pagination
    truncated: Truncated
    stated: bool


class Paging(Struct, frozen=True):
    """The page that the invoker asks for, with --limit and --cursor. By default it is the first."""

    limit: int | None = None
    cursor: str | None = None

    @property
    def is_given(self) -> bool:
        return self.limit is not None or self.cursor is not None

    def page(self, items: Sequence[T], id_of: Callable[[T], str]) -> Page[T]:
        start = 0 if self.cursor is None else _after(items, id_of, self.cursor)
        size = self.limit or DEFAULT_LIMIT
        shown = tuple(items[start : start + size])
        omitted = len(items) - start - len(shown)
        return Page(
            shown,
            Pagination(size, self.cursor, id_of(shown[-1]) if omitted else None, omitted > 0),
            Truncated(omitted > 0, omitted),
            stated=omitted > 0 or self.is_given,
        )


def _after(items: Sequence[T], id_of: Callable[[T], str], cursor: str) -> int:
    for index, item in enumerate(items):
        if id_of(item) == cursor:
            return index + 1
    hint = "Pass meta.pagination.next_cursor from the page before, or leave --cursor out to start again."
    raise bad_value("--cursor", f'"{cursor}" is not the id of an item in this list.', hint)
