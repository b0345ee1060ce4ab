"""Which fields hold a personal detail, by their names."""

import re
from collections.abc import Iterable
from functools import lru_cache

from evalctl.files.document import Keys

_PERSON = (
    "customer|client|patient|caller|contact|passenger|guest|member|driver|user|holder|proxy|person|people"
    "|recipient|employee"
)
# Each is matched with a whole field's name, in snake case. The first that fits counts.
_KINDS = {
    "phone": r"(.*_)?(phone|mobile|cell|tel|telephone|fax|msisdn)(_number)?|calling_from|caller_id|ani",
    "born": r"(.*_)?(born|dob|birthday|birth_?date|date_of_birth)",
    "name": rf"(.*_)?((first|last|middle|given|family|full|maiden)_?name|surname|({_PERSON})_name)",
    "username": r"(.*_)?username",
    "code": r"(.*_)?(zip(_?code)?|post(al)?_?code|pin|pass(word|code)|access_code|ssn|iban|last_?(4|four)"
    r"|(account|card|passport|license|licence|routing)_number|payout_account|bank_account|tax_id|ip_address)",
    "street": r"(.*_)?(street(_address)?|address(_?line)?_?[12]?|line_?[12])",
}
_ONLY_PEOPLE_HAVE = re.compile(
    r"born|dob|birth_?date|date_of_birth|e_?mail(_address)?|phone(_number)?|mobile|address|street|line_?1|ssn"
)
_NAMES_A_PERSON = re.compile(rf"(.*_)?({_PERSON})s?(_(details|info|profile|by_.*))?")
_WRAPPERS = ("data", "result", "results")


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", name).lower()


@lru_cache(maxsize=1024)
def field_kind(name: str, parent: str = "") -> str | None:
    """The kind of personal detail that a field holds, if any.

    `parent` is the field that holds this one, as in `name: {first: Ida}`.
    """
    snake = f"{_snake(name)}_name" if parent.lower() == "name" else _snake(name)
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(f"(?:{pattern})s?", snake)), None)


def field_at(keys: Keys) -> str:
    """The nearest field on the way to a value that says what the value is."""
    return next((key for key in reversed(keys) if isinstance(key, str) and key not in _WRAPPERS), "")


def names_a_person(name: str) -> bool:
    """Whether a name stands for a person, as the field `emergency_contact` and the tool `get_customer` do."""
    return _NAMES_A_PERSON.fullmatch(_snake(name)) is not None


def is_about_a_person(fields: Iterable[str], parent: str) -> bool:
    return names_a_person(parent) or any(_ONLY_PEOPLE_HAVE.fullmatch(_snake(name)) for name in fields)
