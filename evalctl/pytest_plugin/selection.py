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
            if _is_fixture(item, name) and first.setdefault(name, value) is not value:
                message = f'The fixture "{name}" has several values, and these tests share one run.'
                hint = (
                    "Call evalctl.cases once for each agent or setting. "
                    "If the values are only for your assertions, give them with pytest.mark.parametrize."
                )
                raise EvalctlError(Code.CASE_INVALID, message, hint)


def _is_fixture(item: Any, name: str) -> bool:
    """pytest makes a fixture of its own for each plain parameter. anyio's only chooses how a test is run."""
    definitions = item._fixtureinfo.name2fixturedefs.get(name, ())
    is_plain = all(each.func.__module__.startswith("_pytest.") for each in definitions)
    return not is_plain and name not in (FIXTURE, "anyio_backend")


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
