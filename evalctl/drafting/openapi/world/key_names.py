"""The names that a table's key has in paths, in its rows, and in the rows that refer to it."""

from collections import Counter
from collections.abc import Sequence

from evalctl.drafting.openapi.names import ID_WORDS, Words, ends_with, same_name, words
from evalctl.drafting.openapi.paths import PathPattern, home_of
from evalctl.drafting.openapi.routes import ApiRoute


def key_params(routes: Sequence[ApiRoute]) -> dict[PathPattern, str]:
    """For each collection, the param that names a row by its key. An id wins, and then the commonest."""
    uses: dict[PathPattern, Counter[str]] = {}
    for route in routes:
        is_filter = route.is_alias or (route.is_item and route.kind == "list")
        # In `/repos/{owner}/{repo}` it is the last param that names the row.
        named = {home_of(before): name for before, name in route.params[: -1 if is_filter else None]}
        for home, name in (named | ({route.home: route.key_input.name} if route.key_input else {})).items():
            uses.setdefault(home, Counter())[name] += 2 if route.is_item and home == route.home else 1
    return {
        home: max(names, key=lambda name: (words(name)[-1:] in [(id,) for id in ID_WORDS], names[name]))
        for home, names in uses.items()
    }


def matching_field(param: Words, noun: Words, fields: list[str]) -> str | None:
    """The field that a path's param stands for.

    `orderId` is `order_id`, else `id`, else `AmazonOrderId`. A bare `id` may be `order_id`.
    """
    endings = (same_name(param[start:], fields) for start in range(len(param)))
    full = param if len(param) > 1 else (*noun[-1:], *param)
    longer = sorted((field for field in fields if ends_with(words(field), full)), key=len)
    return next(filter(None, (*endings, *longer)), None)


def reference_names(noun: Words, key: Words) -> set[Words]:
    """The names, beginning with a table's noun, under which others hold its key."""
    endings = {key, key[-1:], *([("id",)] if key[-1:] and key[-1] in ID_WORDS else [])}
    return {(*noun, *ending) for ending in endings} | ({key} if key[: len(noun)] == noun else set())
