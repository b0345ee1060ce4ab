"""Splits a list into numbered pages."""


def page_count(total, size):
    """How many pages `total` items need. An empty list still has one page."""
    return max(1, (total + size - 1) // size)


def page(items, number, size):
    """The items on a page. Pages count from 1, and one that does not exist is a ValueError."""
    if not 1 <= number <= page_count(len(items), size):
        raise ValueError(f"There is no page {number}.")
    return items[(number - 1) * size : number * size]
