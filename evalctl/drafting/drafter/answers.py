"""The JSON that a model is asked for, and reading it out of what the model wrote."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import msgspec

from evalctl.files.formats.json_reader import loads
from evalctl.models.chat import ChatRequest, UserMessage

T = TypeVar("T")

# A reply's limit includes the model's thinking.
_MAX_TOKENS = 16_000
_DECODER = json.JSONDecoder(strict=False)
_OPENING = re.compile(r'\{\s*["}]')
_GAP = re.compile(r"[\s,]*")


class UnusableAnswer(ValueError):
    """The error that says why an answer cannot be used in full. `salvage` is the part that can, if any."""

    def __init__(self, reason: str, salvage: Any = None) -> None:
        super().__init__(reason)
        self.salvage = salvage


def request_for(shape: type, instructions: str, material: str) -> ChatRequest:
    """The request for an answer of this shape.

    The schema is in the prompt too, since some servers accept one and then ignore it.
    """
    schema = _schema(shape)
    system = f"{instructions}\nAnswer with one JSON object of this schema:\n{json.dumps(schema)}"
    return ChatRequest(
        system=system,
        messages=[UserMessage(material)],
        json_schema=schema,
        max_tokens=_MAX_TOKENS,
        cache=False,
    )


@cache
def _schema(shape: type) -> dict[str, Any]:
    """Closed objects with no optional field, which is what every provider's structured output takes."""
    definitions = msgspec.json.schema(shape)["$defs"]
    for definition in definitions.values():
        del definition["title"]
        definition |= {"required": list(definition["properties"]), "additionalProperties": False}
        for field in definition["properties"].values():
            field.pop("default", None)
            field.pop("discriminator", None)
            if "enum" in field:
                field["type"] = "string"
    root: dict[str, Any] = definitions.pop(shape.__name__)
    return root | {"$defs": definitions}


def first_json_object(text: str) -> dict[str, Any]:
    """The first JSON object, whatever fence or prose is around it."""
    if (opening := _OPENING.search(text)) is None:
        raise UnusableAnswer("The answer holds no JSON object.")
    try:
        found: dict[str, Any] = _value_at(text, opening.start())[0]
    except ValueError:
        raise UnusableAnswer("The answer's JSON is cut off or malformed.") from None
    return found


def complete_items(text: str, key: str) -> Iterator[Any]:
    """The items of a list, up to where the JSON breaks off."""
    if opening := re.search(rf'"{key}"\s*:\s*\[', text):
        at = opening.end()
        with suppress(ValueError):
            while gap := _GAP.match(text, at):
                item, at = _value_at(text, gap.end())
                yield item


def _value_at(text: str, start: int) -> tuple[Any, int]:
    try:
        value, end = _DECODER.raw_decode(text, start)
        spelled = json.dumps(value, ensure_ascii=False)
    except RecursionError:
        raise ValueError from None
    return loads(re.sub("[\ud800-\udfff]", "\ufffd", spelled)), end


def convert_answer(value: Any, shape: type[T]) -> T:
    """A model's answer as this shape.

    Keys that the shape lacks are dropped, so nothing else that a model wrote can reach a file.
    """
    try:
        return msgspec.convert(_without_nulls(value), shape, strict=False)
    except msgspec.ValidationError as error:
        raise UnusableAnswer(f"The answer has another shape than was asked for: {error}.") from None


def _without_nulls(value: Any) -> Any:
    """Models write null for a field that they have no use for. Under `value` it is data."""
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {key: item for key, item in value.items() if item is not None or key == "value"}
    return {key: item if key == "value" else _without_nulls(item) for key, item in kept.items()}
