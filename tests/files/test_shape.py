from typing import Annotated, Literal

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import Meta, Struct

from evalctl.files.shape import flaws


class Item(Struct, forbid_unknown_fields=True):
    name: Annotated[str, Meta(min_length=1)] = "x"
    size: Annotated[int, Meta(ge=1, le=9)] | None = None
    weight: float = 0
    kind: Literal["small", "large"] = "small"


class Box(Struct, forbid_unknown_fields=True):
    label: str
    items: tuple[str | Item, ...] = ()


def test_every_flaw_is_listed_with_its_path_and_a_fix():
    items = ["ok", {"name": "", "size": 10, "kind": "larg"}, {"name": 5, "size": True}, None]
    assert flaws({"lable": "a", "items": items}, Box) == [
        (("lable",), 'Unknown key "lable". Did you mean "label"?'),
        (("items", 1, "name"), "This must not be empty."),
        (("items", 1, "size"), "This must be 9 or less, not 10."),
        (("items", 1, "kind"), '"larg" is not allowed. Did you mean "large"?'),
        (("items", 2, "name"), "This must be text, not 5. Put it in quotes."),
        (("items", 2, "size"), "This must be a whole number, not true."),
        (("items", 3), "This must be text or a map, not empty."),
        ((), 'The key "label" is required. Add it.'),
    ]


values = st.sampled_from([None, True, 0, 5, 5.0, 10**30, "", "large", [], {}])


@pytest.mark.slow
@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.dictionaries(st.sampled_from(["name", "size", "weight", "kind", "other"]), values, max_size=2))
def test_data_has_no_flaw_exactly_when_it_converts(data):
    try:
        converts = bool(msgspec.convert(data, Item))
    except msgspec.ValidationError:
        converts = False
    assert converts == (flaws(data, Item) == [])
