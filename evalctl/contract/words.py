"""Small pieces of message wording."""


def count(number: int, noun: str) -> str:
    """`1 case`, `1,200 cases`."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
