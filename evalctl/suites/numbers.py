"""Numbers as an invoker gives them, in a flag or in a keyword of the API."""

from evalctl.contract.errors import bad_value


def whole_number(flag: str, given: object, most: int = 10**9) -> int:
    text = str(given)
    if text.isascii() and text.isdigit() and len(text) < 20 and 1 <= int(text) <= most:
        return int(text)
    raise bad_value(flag, f'"{text}" is not a whole number from 1 to {most:,}.', f"Write, say, {flag} 4.")


def amount(flag: str, given: object) -> float:
    text = f"{given:f}" if isinstance(given, float) else str(given).strip().removeprefix("$")
    if text.isascii() and text.replace(".", "", 1).isdigit() and 0 < float(text) < 10**9:
        return float(text)
    raise bad_value(flag, f'"{given}" is not an amount above 0, in US dollars.', f"Write, say, {flag} 2.50.")


def percentage(flag: str, given: object) -> float:
    """`90` or `90%`. Without the sign, 0.9 or 1 could be meant as a share, and would gate next to nothing."""
    text = str(given).strip()
    digits = text.removesuffix("%")
    if not (digits.isascii() and digits.replace(".", "", 1).isdigit() and float(digits) <= 100):
        raise bad_value(flag, f'"{text}" is not a percentage from 0 to 100.', "Write, say, 90 or 90%.")
    number = float(digits)
    if 0 < number <= 1 and digits == text:
        hint = f"Write {number * 100:g} for {number * 100:g}%, or {text}% if you do mean that."
        raise bad_value(flag, f'"{text}" is ambiguous, because thresholds are percentages.', hint)
    return number
