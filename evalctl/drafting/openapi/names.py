"""Names as words, so that `OrderId` and `order_id` are one name, and names that every provider takes."""

import re
import unicodedata
from collections.abc import Collection, Container, Iterable
from functools import lru_cache

from evalctl.domain.tools.params import signs_spelled

Words = tuple[str, ...]

ID_WORDS = ("id", "sid", "uuid", "guid", "uid", "gid")

# The strictest provider takes this many letters, digits and underscores, with no digit first.
_LONGEST = 64
_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*|\d+|[^\W\d_A-Za-z]+")
_IRREGULAR = {"people": "person", "children": "child", "media": "media", "indices": "index"}
# Plurals whose ending misleads.
_IRREGULAR |= {
    f"{word}s": word for word in ("movie", "cookie", "calorie", "cache", "menu", "sku", "taxi", "api")
}
_IRREGULAR |= {f"{word}es": word for word in ("bus", "bonus", "campus", "virus", "cargo", "hero")}
_IRREGULAR |= {"analyses": "analysis", "diagnoses": "diagnosis", "quizzes": "quiz", "shelves": "shelf"}
_IRREGULAR |= {"series": "series", "species": "species"}
_ENDINGS = re.compile(
    r"(?<=ss)es$|(?<=tus)es$|(?<=[cs]h)es$|(?<=x)es$|(?<=lias)es$|(?<![su])(?<!si)(?<!lia)s$"
)


@lru_cache(maxsize=8192)
def words(name: str) -> Words:
    bare = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    return tuple(word.lower() for word in _WORD.findall(signs_spelled(bare)))


def snake_case(name: str) -> str:
    return "_".join(words(name))


@lru_cache(maxsize=8192)
def singular(name: Words) -> Words:
    if not name:
        return name
    last = name[-1]
    plain = last[:-3] + "y" if last.endswith("ies") else _ENDINGS.sub("", last)
    return (*name[:-1], _IRREGULAR.get(last, plain) or last)


def plural(name: Words) -> Words:
    last = re.sub(r"(?<![aeiou])y$", "ie", name[-1])
    return (*name[:-1], last + ("es" if last.endswith(("s", "x", "ch", "sh")) else "s"))


def is_plural(name: Words) -> bool:
    return singular(name) != name or (bool(name) and name[-1] in _IRREGULAR)


def ends_with(name: Words, end: Words) -> bool:
    return bool(end) and name[-len(end) :] == end


def same_name(wanted: Words, names: Iterable[str]) -> str | None:
    """The first of `names` that is spelled with these letters."""
    letters = "".join(wanted)
    return next((name for name in names if letters and "".join(words(name)) == letters), None)


def has_key(fields: Collection[str], noun: Words) -> bool:
    return any(same_name((*start, id), fields) for id in ID_WORDS for start in ((), noun, noun[-1:]))


def legal_name(name: str, taken: Container[str], otherwise: str) -> str:
    """The nearest name that is free and that every provider accepts for a tool or a param."""
    letters = unicodedata.normalize("NFKD", signs_spelled(name)).encode("ascii", "ignore").decode()
    stem = letters if letters.isidentifier() else re.sub(r"\W+", "_", letters).strip("_")
    stem = stem if stem.strip("_") and stem[:1].isidentifier() else f"{otherwise}_{stem}".rstrip("_")
    found, number = stem[:_LONGEST], 1
    while found in taken:
        number += 1
        found = f"{stem[: _LONGEST - len(str(number)) - 1]}_{number}"
    return found
