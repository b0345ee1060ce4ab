"""Which cases of a declaration a session has selected. Every xdist worker comes to the same answer."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import pytest

# pytest has no public way to ask whether a mark will keep a test from running.
from _pytest.skipping import evaluate_skip_marks, evaluate_xfail_marks

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.files.hashing import short_hash
from evalctl.pytest_plugin.declaration import FIXTURE, Declaration, Subject


class Selection(NamedTuple):
    """The ids of the cases to play. `key` tells this declaration from the session's others."""

    key: str
    cases: frozenset[str]


def selection_of(declaration: Declaration, session: pytest.Session) -> Selection:
    """If only the test of the gates is selected, that needs every case."""
    subjects = {
        item: subject
        for item in session.items
        if (subject := _subject_of(item)) and subject.declaration is declaration
    }
    wanted = frozenset(each.case for item, each in subjects.items() if each.case and _will_run(item))
    _require_one_setting(filter(_will_run, subjects))
    # Files outside pytest's root can have the same node ids.
    key = short_hash(min(f"{item.path}::{item.nodeid}" for item in subjects))
    return Selection(key, wanted or frozenset(case.id for case in declaration.cases))


def _require_one_setting(items: Iterable[pytest.Item]) -> None:
    """A fixture may set up the agent, and the run would be played under only the first of its values."""
    first: dict[str, object] = {}
    for item in items:
        for name, value in _parameters(item).items():
            fixture = _fixture_given(item, name)
            if fixture and first.setdefault(name, value) is not value:
                values = "has several values" if fixture == name else f'takes several values of "{name}"'
                message = f'The fixture "{fixture}" {values}, and these tests share one run.'
                hint = (
                    "Call evalctl.cases once for each agent or setting. "
                    "If the values are only for your assertions, give them with pytest.mark.parametrize, "
                    "and let no fixture take them."
                )
                raise EvalctlError(Code.CASE_INVALID, message, hint)


def _fixture_given(item: Any, parameter: str) -> str | None:
    """The test's fixture that gets this parameter, as its own `params` or as an argument."""
    if parameter in (FIXTURE, "anyio_backend"):  # anyio's only chooses how a test is run.
        return None
    for name, definitions in item._fixtureinfo.name2fixturedefs.items():
        for each in definitions:
            is_pytests = each.func.__module__.startswith("_pytest.")  # It makes one for each plain parameter.
            if not is_pytests and parameter in (name, *each.argnames):
                return str(name)
    return None


def _parameters(item: pytest.Item) -> Mapping[str, object]:
    return item.callspec.params if hasattr(item, "callspec") else {}


def _subject_of(item: pytest.Item) -> Subject | None:
    subject = _parameters(item).get(FIXTURE)
    return subject if isinstance(subject, Subject) else None


def _will_run(item: pytest.Item) -> bool:
    try:
        expected = None if item.config.getoption("runxfail") else evaluate_xfail_marks(item)
        return evaluate_skip_marks(item) is None and (expected is None or expected.run)
    except pytest.fail.Exception:  # A mark is malformed, which pytest reports as that test's error.
        return False
