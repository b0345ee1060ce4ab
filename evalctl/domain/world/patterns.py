"""The regular expressions that a domain writes."""

import re
import warnings
from functools import lru_cache


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> re.Pattern[str] | str:
    """The compiled pattern, or what is wrong with it. JavaScript's `(?<name>…)` is understood too."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(re.sub(r"(?<!\\)\(\?<(?=\w)", "(?P<", pattern), re.ASCII)
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        return str(error)
