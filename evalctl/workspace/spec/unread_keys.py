"""Finds the keys of a suite that do nothing. They are allowed, since its own code may read them."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from evalctl.contract.suggest import nearest
from evalctl.files.document import Keys
from evalctl.files.shape import Flaw
from evalctl.workspace.scorers import SCORERS
from evalctl.workspace.spec.formats import CaseRecord, Runner, SandboxSettings, ScorerEntry, SuiteFile

_PLACES: dict[type[Struct], str] = {
    SandboxSettings: 'in "sandbox", in suite.json',
    Runner: 'in "runner", in suite.json',
    ScorerEntry: "in a scorer, in suite.json",
    SuiteFile: "at the top of suite.json",
    CaseRecord: "in a case",
}
# Editors and people read these.
_REMARKS = ("$schema", "$comment", "description")
_SCORER_KEYS = ScorerEntry.__struct_fields__
_OF_EVERY_SCORER = ("name", "id", "required")
_OF_TESTS = _SCORER_KEYS[_SCORER_KEYS.index("protect") :]


def unread_keys(
    written: dict[str, Any], shape: type[Struct], at: Keys = (), *, may_be_read: bool
) -> Iterator[Flaw]:
    """If a command scorer `may_be_read`ing them, only one that resembles an absent key is suspect."""
    known = shape.__struct_fields__
    absent = [name for name in known if name not in written]
    for key in (key for key in written if key not in known and key not in _REMARKS):
        close = key.lower() if key.lower() in absent else nearest(key, absent)
        place = next((where for other, where in _PLACES.items() if key in other.__struct_fields__), None)
        if close:
            yield (*at, key), f'evalctl does not read "{key}". Did you mean "{close}"?'
        elif place and not may_be_read:
            yield (*at, key), f'evalctl does not read "{key}" here. It goes {place}.'
        elif not may_be_read:
            yield (*at, key), f'evalctl does not read "{key}", so it changes no grade.'


def keys_of_other_scorers(written: dict[str, Any], at: Keys) -> Iterator[Flaw]:
    """Those of a scorer's entry that only another kind of scorer reads."""
    scorer = SCORERS[written["name"]]
    for key in (key for key in written if key in _SCORER_KEYS and key not in _OF_EVERY_SCORER):
        if written[key] and scorer.name != "tests" and (key in _OF_TESTS or not scorer.runs_program):
            yield (*at, key), f'The "{scorer.name}" scorer does not read "{key}". Remove it.'
