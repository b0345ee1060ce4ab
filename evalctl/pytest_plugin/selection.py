"""Which cases of a declaration a session has selected. Every xdist worker comes to the same answer."""

import inspect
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
            if first.setdefault(name, value) is not value and (use := _use_by_a_fixture(item, name)):
                hint = (
                    "Call evalctl.cases once for each agent or setting. "
                    "If the values are only for your assertions, loop over them in the test."
                )
                raise EvalctlError(Code.CASE_INVALID, f"{use}, and these tests share one run.", hint)


def _use_by_a_fixture(item: Any, parameter: str) -> str | None:
    """How one of the test's fixtures can come by this parameter, as the start of a sentence."""
    if parameter in (FIXTURE, "anyio_backend"):  # anyio's only chooses how a test is run.
        return None
    fixtures = [
        each
        for definitions in item._fixtureinfo.name2fixturedefs.values()
        for each in definitions
        if _package(each.func.__module__) != "_pytest"  # It makes one for each plain parameter.
    ]
    if any(each.argname == parameter for each in fixtures):
        return f'The fixture "{parameter}" has several values'
    for each in fixtures:
        if parameter in each.argnames:
            return f'The fixture "{each.argname}" takes several values of "{parameter}"'
    # Installed plugins use `request` in fixtures that every test gets, and know nothing of the agent.
    plugins = item.config.pluginmanager.list_plugin_distinfo()
    installed = {_package(__name__), *(_package(getattr(plugin, "__name__", "")) for plugin, _ in plugins)}
    for each in fixtures:
        # `argnames` alone would count the `request` that pytest-asyncio adds for its own use, and the
        # signature alone one with a default, which pytest does not pass.
        takes_request = "request" in each.argnames and "request" in inspect.signature(each.func).parameters
        if takes_request and _package(each.func.__module__) not in installed:
            return f'The fixture "{each.argname}" can read several values of "{parameter}" through `request`'
    return None


def _package(module: str) -> str:
    return module.partition(".")[0]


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
