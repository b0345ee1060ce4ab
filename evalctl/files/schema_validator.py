"""Applies a JSON Schema to a value, within a limit of CPU time. Importing this loads jsonschema.

jsonschema takes no timeout, and drops a customised validator at any `$schema` that it meets. So the time is
checked by the data that it walks, and its calls of `re.search` are redirected.
"""

import json
import pickle
import re
import time
from collections.abc import Iterator
from contextvars import ContextVar
from functools import lru_cache
from importlib import import_module
from itertools import islice
from types import SimpleNamespace
from typing import Any

from jsonschema.exceptions import ValidationError, best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from evalctl.files.json_schema import dialect_of
from evalctl.files.regexes import TooSlow, is_found, seconds_allowed

# A pattern can backtrack, and references can multiply each other. `uniqueItems` compares each pair of
# objects, and each `unevaluated` keyword applies the schemas beside it a second time.
_MAY_BE_ENDLESS = re.compile(
    r'"(pattern(Properties)?|\$(ref|dynamicRef|recursiveRef)|uniqueItems|unevaluated(Items|Properties))":'
)
# The thread's CPU time at which the check in progress is given up.
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


class SchemaValidator:
    """Checks values against one schema.

    A check raises TooSlow, OverflowError at a huge number, RecursionError at a loop, or ValueError.
    """

    def __init__(self, schema: dict[str, Any]) -> None:
        self._text = json.dumps(schema)
        self._slow_keywords = sorted({found[1] for found in _MAY_BE_ENDLESS.finditer(self._text)})

    def clearest_violation(self, value: Any) -> ValidationError | None:
        return next(iter(self.violations(value, None)), None)

    def violations(self, value: Any, most: int | None) -> list[ValidationError]:
        """The first `most`, or with None just the one that explains the failure best."""
        if self._slow_keywords:
            _deadline.set(time.thread_time() + seconds_allowed(len(pickle.dumps(value))))
        try:
            timed = _with_timed_lists(value) if "uniqueItems" in self._slow_keywords else value
            found = _validator(self._text).iter_errors(timed)
            errors = [best_match(found)] if most is None else list(islice(found, most))
        except (TimeoutError, TooSlow):
            raise TooSlow(f"The schema's {' or '.join(self._slow_keywords)}") from None
        except (Unresolvable, re.error, AttributeError, TypeError, ValueError) as cause:
            # A `$ref` can point at a part of the schema that the metaschema does not cover.
            raise ValueError(str(cause)) from None
        finally:
            _deadline.set(None)
        return [error for error in errors if error]


@lru_cache(maxsize=256)
def _validator(text: str) -> Any:
    schema = json.loads(text, object_hook=_TimedSchema)
    # Without a registry of its own, jsonschema downloads whatever a `$ref` points at.
    return dialect_of(schema)(schema, registry=Registry())


def _check_time() -> None:
    if (deadline := _deadline.get()) and time.thread_time() > deadline:
        raise TimeoutError


class _TimedSchema(dict[str, Any]):
    """A part of a schema that checks the time whenever its keywords are applied."""

    def items(self) -> Any:
        _check_time()
        return super().items()


class _TimedList(list[Any]):
    """A list that checks the time at each item, for `uniqueItems`."""

    def __iter__(self) -> Iterator[Any]:
        for item in super().__iter__():
            _check_time()
            yield item


def _with_timed_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_timed_lists(item) for key, item in value.items()}
    return _TimedList(map(_with_timed_lists, value)) if isinstance(value, list) else value


def _search(pattern: str, text: str) -> Any:
    """An agent in this process may use jsonschema too, and gets `re` as ever."""
    if _deadline.get() is None:
        return re.search(pattern, text)
    _check_time()
    return is_found(re.compile(pattern), text)


for _module in ("_keywords", "_legacy_keywords", "_utils"):
    vars(import_module(f"jsonschema.{_module}"))["re"] = SimpleNamespace(**vars(re) | {"search": _search})
