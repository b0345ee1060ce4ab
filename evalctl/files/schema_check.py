"""Applying a JSON Schema. Importing this loads jsonschema, so that no check spends its time limit on that."""

import json
import re
from functools import lru_cache
from itertools import islice
from typing import Any

from jsonschema.exceptions import best_match
from msgspec import Struct
from referencing.exceptions import Unresolvable

from evalctl.files.document import Keys
from evalctl.files.json_schema import validator_of

# A pattern can backtrack, and references can multiply each other. `uniqueItems` compares each pair of
# objects, and each `unevaluated` keyword applies the schemas beside it a second time.
_MAY_BE_ENDLESS = re.compile(
    r'"(pattern(Properties)?|\$(ref|dynamicRef|recursiveRef)|uniqueItems|unevaluated(Items|Properties))":'
)


class Breach(Struct, frozen=True):
    keys: Keys
    json_path: str
    keyword: str
    message: str


class Schema:
    """A check raises TooSlow, OverflowError at a huge number, RecursionError at a loop, or ValueError."""

    def __init__(self, schema: dict[str, Any]) -> None:
        self._text = json.dumps(schema)
        self._slow_keywords = sorted({found[1] for found in _MAY_BE_ENDLESS.finditer(self._text)})

    def breaches(self, value: Any, most: int) -> list[Breach]:
        return self._check(value, most)

    def clearest_breach(self, value: Any) -> Breach | None:
        return next(iter(self._check(value, None)), None)

    def _check(self, value: Any, most: int | None) -> list[Breach]:
        if not self._slow_keywords:
            return _breaches(self._text, value, most)
        from evalctl.files.time_limit import within_limit

        subject = f"The schema's {' or '.join(self._slow_keywords)}"
        return within_limit(subject, _breaches, self._text, value, most)


@lru_cache(maxsize=256)
def _validator(schema: str) -> Any:
    return validator_of(json.loads(schema))


def _breaches(schema: str, value: Any, most: int | None) -> list[Breach]:
    try:
        found = _validator(schema).iter_errors(value)
        errors = [best_match(found)] if most is None else list(islice(found, most))
    except (Unresolvable, re.error, AttributeError, TypeError, ValueError) as cause:
        # A `$ref` can point at a part of the schema that the metaschema does not cover.
        raise ValueError(str(cause)) from None
    return [Breach(tuple(e.absolute_path), e.json_path, str(e.validator), e.message) for e in errors if e]
