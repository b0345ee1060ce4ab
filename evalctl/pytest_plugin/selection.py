"""Which cases of a declaration a session has selected. Every xdist worker comes to the same answer."""

from typing import NamedTuple

import pytest

# pytest has no public way to ask whether a mark will keep a test from running.
from _pytest.skipping import evaluate_skip_marks, evaluate_xfail_marks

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
    key = short_hash(min(item.nodeid for item in subjects))
    return Selection(key, wanted or frozenset(case.id for case in declaration.cases))


def _subject_of(item: pytest.Item) -> Subject | None:
    subject = item.callspec.params.get(FIXTURE) if hasattr(item, "callspec") else None
    return subject if isinstance(subject, Subject) else None


def _will_run(item: pytest.Item) -> bool:
    try:
        expected = None if item.config.getoption("runxfail") else evaluate_xfail_marks(item)
        return evaluate_skip_marks(item) is None and (expected is None or expected.run)
    except pytest.fail.Exception:  # A mark is malformed, which pytest reports as that test's error.
        return False
