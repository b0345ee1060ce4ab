"""Makes up numbers and texts that meet a param's constraints."""

import math
from fractions import Fraction
from typing import Any

from evalctl.domain.spec.tools import Param
from evalctl.domain.tools.constraints import FORMATS, broken_constraint
from evalctl.domain.tools.pattern_text import text_matching
from evalctl.files.regexes import TooSlow

_LONGEST_TEXT = 500


def fits(param: Param, value: Any) -> bool:
    """Whether a value of the param's type is known to meet its constraints."""
    try:
        return broken_constraint(param, value) is None
    except TooSlow:
        return False


def next_number(param: Param, value: float, direction: int) -> float:
    """The nearest multiple above a value, for a direction of 1, or below it, for -1. Bounds are ignored."""
    step = Fraction(repr(param.multiple_of or 1))
    found = step * direction * (math.floor(direction * Fraction(repr(value)) / step) + 1)
    return int(found) if found.denominator == 1 else float(found)


def fitting_numbers(param: Param) -> list[float]:
    """The smallest positive ones, those at its bounds, and the one midway."""
    bounds = (param.minimum, param.maximum, param.exclusive_minimum, param.exclusive_maximum)
    ends = [Fraction(repr(bound)) for bound in bounds if bound is not None]
    step = Fraction(repr(param.multiple_of or 1))
    starts = [1, *(math.floor(end / step) for end in ends)]
    near = [step * (start + more) for start in starts for more in (0, 1, 2, -1)]
    made = dict.fromkeys([*near, Fraction(sum(ends), len(ends) or 1)])
    numbers = (int(each) if each.denominator == 1 else float(each) for each in made)
    return [
        each for each in numbers if (param.type != "integer" or isinstance(each, int)) and fits(param, each)
    ]


def fitting_texts(param: Param, *wordings: str) -> list[str]:
    """Examples of its format or its pattern. With neither, the `wordings` are padded or cut to length."""
    least = min(param.min_length or 0, _LONGEST_TEXT)
    made = [text.ljust(least, "x")[: param.max_length] for text in wordings]
    if param.pattern is not None:
        repeats = (max(least, 1), 1, 2, 3, 8, least // 2)
        made = [text_matching(param.pattern, times, choice) for times in repeats for choice in (0, 1)]
    if param.format is not None:
        example = FORMATS[param.format][1]
        made = [example, example.replace("2026", "2027").replace("a", "b", 1).replace("192", "198"), *made]
    return [text for text in dict.fromkeys(made) if fits(param, text)]
