"""A schema's bounds, pattern and format, under the keys that a param has for them."""

import math
import re
from collections.abc import Sequence
from typing import Any

from evalctl.domain.tools.constraints import CONSTRAINTS, FORMATS, has_format
from evalctl.domain.world.values import is_number
from evalctl.drafting.openapi.spec import Map

_FORMAT_ALIASES = {"url": "uri", "guid": "uuid", "datetime": "date-time", "idn-email": "email"}
_LOWER = ("minimum", "exclusive_minimum", "min_length", "min_items")
_UPPER = ("maximum", "exclusive_maximum", "max_length", "max_items")


def constraints_of(schema: Map) -> Map:
    """A schema's constraints, under a param's keys.

    Left out are those that are malformed, and a format that is unknown or that its own example lacks.
    """
    found: Map = {}
    for key, (keyword, kinds) in CONSTRAINTS.items():
        value = schema.get(keyword)
        if is_number(value) and key not in ("pattern", "format") and math.isfinite(value):
            is_size = "number" not in kinds
            if (value >= 0 or not is_size) and (value > 0 or key != "multiple_of"):
                found[key] = int(value) if is_size else value
    for side in ("minimum", "maximum"):
        # Before OpenAPI 3.1, this is a switch beside the bound.
        if schema.get(f"exclusive{side.title()}") is True and side in found:
            found[f"exclusive_{side}"] = found.pop(side)
    if isinstance(pattern := schema.get("pattern"), str) and pattern:
        found["pattern"] = re.sub(r"^/(\^.*|.*\$)/$", r"\1", pattern)  # As JavaScript writes one.
    name = str(schema.get("format")).lower()
    if (name := _FORMAT_ALIASES.get(name, name)) in FORMATS:
        example = schema.get("example")
        if not isinstance(example, str) or has_format(example, name):
            found["format"] = name
    return found


def tightest(first: Map, second: Map) -> Map:
    """What a value that must meet both is held to."""
    merged = second | first
    for key in (key for key in first if key in second and first[key] != second[key]):
        both: Any = first[key], second[key]
        if key in (*_LOWER, *_UPPER):
            merged[key] = max(both) if key in _LOWER else min(both)
        elif key == "pattern":
            merged[key] = "^" + "".join(rf"(?=[\s\S]*?(?:{each}))" for each in both)
        elif key == "multiple_of":
            merged[key] = math.lcm(*both) if all(isinstance(each, int) for each in both) else max(both)
    return merged


def loosest(variants: Sequence[Map]) -> Map:
    """What a value that meets any one of them is sure to meet."""
    merged: Map = {}
    for key in (key for key in variants[0] if all(key in each for each in variants)):
        values = list(dict.fromkeys(each[key] for each in variants))
        if len(values) == 1 or key in (*_LOWER, *_UPPER):
            merged[key] = min(values) if key in _LOWER else max(values)
        elif key == "pattern":
            merged[key] = "|".join(f"(?:{each})" for each in values)
    return merged
