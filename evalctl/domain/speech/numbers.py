"""The numbers in folded text. A reading is certain or doubtful, and a doubt must never pass a trial."""

import re
from collections.abc import Iterator
from decimal import Decimal

_DIGITS = re.compile(r"[0-9]++(?:[.,][0-9]++)*+")
_NUMBER = re.compile(r"(?:0|[1-9][0-9]{0,2}(?:,[0-9]{3})+|[1-9][0-9]*)(?:\.[0-9]+)?")
# Digits that are joined to a word are part of an id or a unit: L-2350, card_2350, 2350km.
_JOINED_BEFORE = re.compile(r"[a-z0-9][-_]?\Z")
_JOINED_AFTER = re.compile(r"_?[a-z0-9]")
_BARE_POINT = re.compile(r"(?<![\w.])\.\Z")

_SIGN = "[$€£¥₹]"
_CURRENCY = "(?:usd|eur|gbp|cad|aud|chf|inr|jpy|mxn|rs)"
_RUN, _SCALE = "[0-9]++(?:[.,'][0-9]++)*+", "k| thousand| million"
_START = r"(?<![a-z0-9])(?<![a-z0-9][-_])(?<![0-9][.,'])"
# One amount, or a range of two. Three parts are a date or a phone number.
_AMOUNT = re.compile(
    rf"{_START}{_CURRENCY}?"
    rf"(?P<first>{_RUN}(?: (?=[0-9]{{3}}(?![0-9])){_RUN}){{0,4}})(?P<scale>{_SCALE})?"
    rf"(?:(?:-|to)(?P<second>{_RUN})(?P<second_scale>{_SCALE})?)?"
    rf"(?:{_CURRENCY}|dollars?|euros?|bucks|ish)?(?!-[0-9]|_?[a-z0-9])"
)
# As other countries write a number: 2.350,00 or 2 350 or 2'350 or 1,23,500.
_GROUPED = re.compile(
    r"(?P<integer>[1-9][0-9]{0,2}(?P<mark>[ .,'])(?:[0-9]{2,3}(?P=mark))*[0-9]{3}|0|[1-9][0-9]*)"
    r"(?:[.,](?P<fraction>[0-9]{1,2}))?"
)
_POWERS = {"hundred": 2, "k": 3, "thousand": 3, "grand": 3, "lakh": 5, "crore": 7, "trillion": 12}
_POWERS |= {"m": 6, "mn": 6, "million": 6, "bn": 9, "billion": 9}
_POWER = "|".join(_POWERS)
_PERCENT = r" ?(?:%|\uff05|per ?cent\b|pct\b)"
_SPACED = r"[1-9][0-9]{0,2}(?:[ '][0-9]{3}(?![0-9%])){1,6}(?:[.,][0-9]++)?"

# A comma is a decimal point before two zeros, and beside a currency or a percent sign.
_DECIMAL_COMMA = re.compile(
    rf"{_START}(?<![0-9] )([0-9]++),(?=00(?![0-9])|[0-9]{{1,2}}(?:{_PERCENT}| ?{_SIGN}| ?eur))"
    r"|(?<=€)( ?[0-9]++),(?=[0-9]{1,2}(?![0-9]))"
)
# What stands here is another number than its digits are: 80 000, 80,50, 80 million, 80 1/2.
_INEXACT = re.compile(
    rf"{_START}(?:(?<![0-9]:){_SPACED}|[0-9]++(?:\.[0-9]{{3}})*+,[0-9]{{1,2}}(?![0-9]|,[0-9])"
    rf"|(?<={_SIGN}){_RUN} m\b"
    rf"|{_RUN}(?:[ -](?!m\b|grand total)(?:{_POWER})s?\b| ?[½¼¾‰]| [1-3]/[2-4](?![0-9/])| and a half\b"
    rf"|(?: dollars| euros)? and [0-9]{{1,2}} cents\b))"
)
_PERCENTAGE = re.compile(rf"(?<![0-9])(?<![0-9][.,'])(?:{_RUN}[-\u2013])?{_RUN}{_PERCENT}")
_LIST_NUMBER = re.compile(r"^[0-9]{1,2}[.)] ", re.MULTILINE)

_UNIT = (
    rf"{_CURRENCY}\b|(?:us )?dollars?\b|euros?\b|bucks\b|rupees?\b|pesos?\b|yen\b|quid\b|pounds? sterling\b"
)
_MONEY = re.compile(
    rf"(?:(?P<sign>(?:{_SIGN}|\b{_CURRENCY}\.?) ?-?)|{_START})"
    rf"(?P<digits>(?(sign){_RUN}|(?:{_SPACED}|{_RUN}))|\.[0-9]++)"
    rf"(?: ?(?!grand total)(?P<power>{_POWER})\b)?"
    rf"(?:[ -]?(?:{_UNIT}|{_SIGN}(?! ?[0-9]))(?: and (?P<cents>[0-9]{{1,2}}) cents?\b)?"
    rf"|(?P<minor> cents?\b|¢)|(?(sign)|(?!)))"
)

_DIGIT_GROUPS = re.compile(
    r"(?<![a-z0-9])(?<![a-z0-9][-_])\+?\(?[0-9]++(?:(?!\. )[ ./(),\u2013-]{1,3}[0-9]++)*+"
)
_LONG_DIGITS = range(7, 25)


def standalone_numbers(text: str) -> set[Decimal]:
    """The numbers that are no part of an id or a longer number."""
    found = set()
    for digits in _DIGITS.finditer(text):
        before = text[max(0, digits.start() - 2) : digits.start()]
        if not _JOINED_BEFORE.search(before) and not _JOINED_AFTER.match(text, digits.end()):
            found.update(_readings(digits[0], before))
    return found


def doubtful_numbers(text: str) -> dict[Decimal, set[str]]:
    """Such readings as 2350 in `2000-2350`, `-2350`, `USD2350`, `2.35k` or `2 350`, with their spellings."""
    found: dict[Decimal, set[str]] = {}
    for amount in _AMOUNT.finditer(text):
        is_plain = amount[0].isdigit() and not text.endswith(("-", "\u2212", "."), 0, amount.start())
        for number in () if is_plain else _range_ends(amount):
            found.setdefault(number, set()).add(amount[0])
    return found


def exact_numbers(text: str) -> set[Decimal]:
    """The numbers that the text surely states. A percentage is none, and nor is the numbering of a list."""
    return standalone_numbers(_PERCENTAGE.sub(";", _without_inexact(text)))


def percentages(text: str) -> set[Decimal]:
    text = _without_inexact(text)
    marked = (text[max(0, found.start() - 2) : found.end()] for found in _PERCENTAGE.finditer(text))
    return {number for each in marked for number in standalone_numbers(re.sub(r"\A.? (?=[0-9])", "", each))}


def _without_inexact(text: str) -> str:
    if len(_LIST_NUMBER.findall(text)) > 1:
        text = _LIST_NUMBER.sub("", text)
    return _INEXACT.sub(";", _DECIMAL_COMMA.sub(r"\1\2.", text))


def amounts_of_money(text: str) -> Iterator[tuple[str, set[Decimal]]]:
    """Each amount as it is spelled, with what it can mean in whole units, and without its sign."""
    for money in _MONEY.finditer(text):
        digits = money["digits"]
        if digits.startswith("."):
            digits = f"0{digits}"
        readings = {_grouped(digits), *(_readings(digits, "") if _NUMBER.fullmatch(digits) else ())}
        power = -2 if money["minor"] else _POWERS.get(money["power"], 0)
        amounts = {_shifted(number, power) for number in readings if number is not None}
        if money["cents"]:
            amounts = {Decimal(f"{number:.0f}.{money['cents']:0>2}") for number in amounts}
        yield money[0], amounts


def digit_strings(text: str) -> set[str]:
    """What digits in groups spell once they are joined: `4 3 2 1`, `(415) 555-2350`, `4111 1111 1111 1111`.

    A long string may be any part of a run of groups. A short one is a whole run, and not one like `10-15`.
    """
    found = set()
    for run in _DIGIT_GROUPS.findall(text):
        groups = re.findall("[0-9]+", run)
        joined = "".join(groups)
        if len(joined) >= _LONG_DIGITS.start:
            found |= _long_parts(groups) | national_numbers(run)
        elif len(groups) == len(joined) > 2 or re.fullmatch("[0-9]+(?: [0-9]+)+|...-...", run):
            found.add(joined)
    return found


def _long_parts(groups: list[str]) -> set[str]:
    parts = set()
    for first in range(len(groups)):
        part = ""
        for group in groups[first : first + _LONG_DIGITS.stop]:
            if len(part := part + group) in _LONG_DIGITS:
                parts.add(part.lstrip("0"))
    return parts


def national_numbers(written: str) -> set[str]:
    """A string of digits, and what is left of a long one without a country code or the zeros before it."""
    digits = re.sub("[^0-9]", "", written.replace("(0)", ""))
    if len(digits) not in _LONG_DIGITS:
        return {digits}
    code_length = 3 if written.startswith("+") else 1 if len(digits) == 11 and digits[0] == "1" else 0
    rests = (digits[cut:].lstrip("0") for cut in range(code_length + 1))
    return {digits, *(rest for rest in rests if len(rest) in _LONG_DIGITS)}


def _readings(digits: str, before: str) -> list[Decimal]:
    if _BARE_POINT.search(before):
        digits = f"0.{digits}"
    parts = [digits] if _NUMBER.fullmatch(digits) else digits.split(",")
    numbers = [Decimal(part.replace(",", "")) for part in parts if _NUMBER.fullmatch(part)]
    if before.endswith(("-", "\u2212")):
        return [number.copy_negate() for number in numbers]
    # The dash of `-$10` is a sign in a balance, and not in `$5-$10`.
    return numbers + [number.copy_negate() for number in numbers] if before == "-$" else numbers


def _range_ends(amount: re.Match[str]) -> Iterator[Decimal]:
    # `2-2.35k` starts at 2000, and `2350-3k` at 2350.
    for scale in {amount["scale"], amount["scale"] or amount["second_scale"]}:
        yield from _scaled(amount["first"], scale)
    yield from _scaled(amount["second"] or "", amount["second_scale"])


def _scaled(digits: str, scale: str | None) -> list[Decimal]:
    numbers = [number for part in digits.split() for number in _readings(part, "")]
    if (grouped := _grouped(digits)) is not None:
        numbers.append(grouped)
    return [_shifted(number, _POWERS[scale.strip()]) for number in numbers] if scale else numbers


def _grouped(digits: str) -> Decimal | None:
    if (grouped := _GROUPED.fullmatch(digits)) is None:
        return None
    return Decimal(f"{grouped['integer'].replace(grouped['mark'] or ' ', '')}.{grouped['fraction'] or 0}")


def _shifted(number: Decimal, power: int) -> Decimal:
    """Unlike arithmetic, this is exact for any number of digits."""
    return Decimal(f"{number:f}e{power}")
