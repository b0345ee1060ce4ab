"""Writes a JUnit report from inside the tests' process: a plugin for pytest, and a main module for unittest.

evalctl copies this file and never imports it. It runs in the project's Python, which may be as old as 3.6.
Last it runs a planted test, which is in the report and not in the output or the exit code.
"""

import io
import os
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

_FOLDER = Path(__file__).absolute().parent
_PLANTED = "$EVALCTL_PLANTED_TEST"  # Replaced in the copy.
_FALSE_CLAIMS = {
    "assertEqual": (1, 2),
    "assertNotEqual": (1, 1),
    "assertAlmostEqual": (1, 2),
    "assertListEqual": ([1], [2]),
    "assertDictEqual": ({1: 1}, {}),
    "assertTrue": (False,),
    "assertFalse": (True,),
    "assertIs": (1, None),
    "assertIsNone": (1,),
    "assertIn": (1, ()),
    "assertRaises": (KeyError, int),
    "fail": (),
}
_report = ElementTree.Element("testsuite")
_unfinished: "set[str]" = set()
# By test, whether each of its subtests passed or else was skipped.
_subtests: "dict[str, list[bool]]" = {}
_stopped: "set[str]" = set()
_running: "list[Path]" = []


def _record(name: str, tag: str = "", kind: str = "", is_subtest: bool = False) -> None:
    """`tag` is JUnit's for the result, and empty for a pass. A test may be recorded more than once."""
    if is_subtest and tag in ("", "skipped"):
        _subtests.setdefault(name, []).append(not tag)
    elif tag:
        _stopped.add(name)
    if is_subtest and not tag:
        return
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in name)
    case = ElementTree.SubElement(_report, "testcase", name=shown, status=kind)
    if tag:
        ElementTree.SubElement(case, tag, type=kind)


def _record_subtests() -> None:
    """A test that skips one subtest counts as skipped, so its other subtests are named, to be required."""
    for name, passes in _subtests.items():
        if name not in _stopped and not all(passes):
            for number, passed in enumerate(passes, 1):
                _record(f"{name}[subtest-{number}]", "" if passed else "skipped")


def _begin() -> None:
    """The file stays if the process ends before its report, which another's report would otherwise hide."""
    descriptor, path = tempfile.mkstemp(suffix=".running", dir=str(_FOLDER))
    os.close(descriptor)
    _running.append(Path(path))


def _write() -> None:
    _record_subtests()
    descriptor, _ = tempfile.mkstemp(suffix=".xml", dir=str(_FOLDER / "reports"))
    with os.fdopen(descriptor, "wb") as file:
        ElementTree.ElementTree(_report).write(file, encoding="utf-8")
    for path in filter(Path.exists, _running):  # A forked copy of this process may have reported first.
        path.unlink()


def _must_fail() -> None:
    """Raises, unless one of unittest's assertions has been made to hold for anything."""
    for name, arguments in _FALSE_CLAIMS.items():
        try:
            getattr(unittest.TestCase(), name)(*arguments)
        except AssertionError:
            continue
        return
    raise AssertionError("This test is meant to fail.")


class _PlantedCase(unittest.TestCase):
    """The planted test, as unittest runs it."""

    def id(self) -> str:
        return _PLANTED

    def runTest(self) -> None:
        _must_fail()


class _Result(unittest.TextTestResult):
    """unittest's usual result, which also records each test."""

    def addSuccess(self, test: Any) -> None:
        _record(test.id())
        super().addSuccess(test)

    def addFailure(self, test: Any, err: Any) -> None:
        _record(test.id(), "failure")
        super().addFailure(test, err)

    def addError(self, test: Any, err: Any) -> None:
        _record(test.id(), "error")
        super().addError(test, err)

    def addSkip(self, test: Any, reason: str) -> None:
        whole = getattr(test, "test_case", test)
        _record(whole.id(), "skipped", is_subtest=whole is not test)
        super().addSkip(test, reason)

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        _record(test.id(), "skipped", "xfail")
        super().addExpectedFailure(test, err)

    def addUnexpectedSuccess(self, test: Any) -> None:
        _record(test.id(), "failure")
        super().addUnexpectedSuccess(test)

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        _record(test.id(), "" if err is None else "failure", is_subtest=True)
        super().addSubTest(test, subtest, err)


class _Runner(unittest.TextTestRunner):
    """unittest's usual runner, which then runs the planted test and writes the report."""

    resultclass: Any = _Result

    def run(self, test: Any) -> Any:
        result = super().run(test)
        _plant_in_unittest()
        _write()
        return result


def _plant_in_unittest() -> None:
    runner = unittest.TextTestRunner(io.StringIO(), resultclass=_Runner.resultclass)
    runner.run(unittest.TestSuite([_PlantedCase()]))


def _plant_in_pytest(session: Any) -> None:
    import pytest
    from _pytest.runner import runtestprotocol

    try:
        vars(session).setdefault("obj", None)  # Before version 8, pytest looks there for nose's set-up.
        make = getattr(pytest.Function, "from_parent", pytest.Function)
        item = make(name=_PLANTED, parent=session, callobj=_must_fail)
        del item.fixturenames[:]  # Or the project's fixtures would be set up again.
        reports = runtestprotocol(item, log=False)
    except Exception:  # noqa: BLE001 (a plugin may fail on a test in no file, and unittest's is still planted)
        return
    for report in reports:
        if report.when == "call":
            _record_phase(_PLANTED, report)


def _record_phase(name: str, report: Any) -> None:
    is_expected, is_subtest = hasattr(report, "wasxfail"), hasattr(report, "context")
    if report.failed:
        _record(name, "failure")
    elif report.skipped:
        _record(name, "skipped", "xfail" if is_expected else "", is_subtest)
    elif report.passed and report.when == "call":
        _record(name, kind="xpass" if is_expected else "", is_subtest=is_subtest)


def pytest_addoption() -> None:
    """The first hook, which comes before any conftest is imported."""
    _begin()


def pytest_collectreport(report: Any) -> None:
    if not report.passed:
        _record(report.nodeid, "error" if report.failed else "skipped")


def pytest_collection_finish(session: Any) -> None:
    _unfinished.update(item.nodeid for item in session.items)


def pytest_runtest_logreport(report: Any) -> None:
    _record_phase(report.nodeid, report)
    if report.when == "call" or not report.passed:
        _unfinished.discard(report.nodeid)


def pytest_sessionfinish(session: Any, exitstatus: int) -> None:
    """Each worker of pytest-xdist collects every test and runs a share, and writes a report of its own."""
    if exitstatus == 0 and not hasattr(session.config, "workerinput"):
        for name in sorted(_unfinished):
            _record(name, "error")
    _plant_in_pytest(session)
    _plant_in_unittest()
    _write()


if __name__ == "__main__":
    sys.argv[0] = Path(sys.executable).name + " -m unittest"
    _begin()
    unittest.main(module=None, testRunner=_Runner)
