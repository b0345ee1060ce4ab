"""English numbers that are written in words, as a voice agent or its caller has them."""

import re

_CARDINALS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"

_RANKS = {word: rank for rank, word in enumerate(_ORDINALS.split(), 1)} | {"thirtieth": 30}
_VALUES = (
    {word: value for value, word in enumerate(_CARDINALS.split())}
    | {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)}
    | _RANKS
)
_SCALES = {"hundred": 100, "thousand": 1000, "million": 1_000_000}
_VALUE, _SCALE = "|".join(_VALUES), "|".join(_SCALES)
_LONGEST_RUN = 40
_RUN = re.compile(
    rf"\b(?:{_VALUE}|a(?= (?:{_SCALE})\b))\b"
    rf"(?:(?:[ -]|(?:(?<=hundred)|(?<=thousand)) and )(?:{_VALUE}|{_SCALE}|oh)\b){{0,{_LONGEST_RUN}}}"
)


def in_digits(folded: str) -> str:
    """`two hundred and five` becomes `205`, `twenty-three fifty` `23 50`, and `third` `3th`."""
    return _RUN.sub(lambda run: _digits(run[0].replace("-", " ").split()), folded)


def _digits(words: list[str]) -> str:
    """`room` is what the next word must be below, to belong to the same number."""
    numbers: list[int] = []
    ranked = set()
    room = 0
    for word in words:
        if word in _SCALES:
            room = _SCALES[word]
            scaled = numbers[-1] % room
            numbers[-1] += scaled * room - scaled
        elif word != "and":
            value = 1 if word == "a" else _VALUES.get(word, 0)
            if 0 < value < room:
                numbers[-1] += value
            else:
                numbers.append(value)
            room = 10 if value >= 20 and word not in _RANKS else 0
            if word in _RANKS:
                ranked.add(len(numbers) - 1)
    return " ".join(f"{number}th" if index in ranked else str(number) for index, number in enumerate(numbers))
