"""Takes the fields that a route's `ignore` or `omit` names out of a request or an answer."""

from collections.abc import Collection
from typing import Any


def without_fields(value: Any, paths: Collection[str], prefix: str = "") -> Any:
    """The value without the fields at these dotted paths.

    A path has no index, so it holds for each item of a list. `prefix` leads to the value, with its dot.
    """
    if paths and isinstance(value, list):
        return [without_fields(item, paths, prefix) for item in value]
    if paths and isinstance(value, dict):
        kept = (key for key in value if prefix + key not in paths)
        return {key: without_fields(value[key], paths, f"{prefix}{key}.") for key in kept}
    return value
