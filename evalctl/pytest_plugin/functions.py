"""The test functions that `evalctl.cases` hands to pytest.

Each needs the plugin's fixture, so where the plugin is disabled it is an error and never a pass.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from types import FrameType, SimpleNamespace
from typing import Any

import pytest

from evalctl.contract.errors import EvalctlError
from evalctl.pytest_plugin.declaration import FIXTURE, Declaration, Subject, error_text
from evalctl.pytest_plugin.hooks import DECLARED
from evalctl.pytest_plugin.verdicts import TRIAL, Verdict
from evalctl.suites.option import StrPath

__tracebackhide__ = True

Function = Callable[..., Any]

_GATES_ID = "gates"
_MARKS = "pytestmark"
_TOO_LATE = (
    "evalctl.cases(...) declares tests, which it can do only while pytest imports their file.\n"
    "Write `test_agent = evalctl.cases(...)` at the top of the file. Inside a test, call evalctl.run."
)


def declare_tests(suite: StrPath, keywords: Mapping[str, Any], caller: FrameType) -> Function:
    body = _declaring_body(caller)
    try:
        declaration = Declaration(suite, keywords)
    except EvalctlError as error:
        place = f"{caller.f_code.co_filename}:{caller.f_lineno}"
        raise pytest.fail.Exception(f"{error_text(error)}\n{place}", pytrace=False) from None
    tests = DeclaredTests(declaration, caller)
    body.f_locals.setdefault(DECLARED, []).append(tests)
    return tests.function


def _declaring_body(frame: FrameType | None) -> FrameType:
    """The module or class that is being defined. A test that called `cases` would pass with nothing run."""
    while frame and not frame.f_globals.get("__name__", "").startswith("_pytest."):
        if not frame.f_code.co_flags & inspect.CO_OPTIMIZED:  # Only a function's code has this flag.
            return frame
        frame = frame.f_back
    pytest.fail(_TOO_LATE, pytrace=False)


class DeclaredTests:
    """The tests of one declaration. `function` is itself a test, and also a decorator that makes more."""

    def __init__(self, declaration: Declaration, caller: FrameType) -> None:
        subjects = [pytest.param(Subject(declaration, case.id), id=case.id) for case in declaration.cases]
        if declaration.has_gates:
            subjects.append(pytest.param(Subject(declaration, None), id=_GATES_ID))
        self._for_each_case = pytest.mark.parametrize(FIXTURE, subjects, indirect=True)
        self._place = f"{caller.f_code.co_filename}:{caller.f_lineno}"

        def test(function: Any = None, /, *, evalctl_case: Verdict | None = None) -> Function | None:
            if evalctl_case is None:
                return self._decorate(function)
            with evalctl_case.enforced(reads_trials=False):
                return None

        test.__module__ = caller.f_globals.get("__name__", __name__)
        vars(test).update(
            __signature__=_with_fixture(lambda self=None, /: None),
            # pytest gives the line of the declaration as the test's own.
            place_as=SimpleNamespace(__code__=caller.f_code.replace(co_firstlineno=caller.f_lineno)),
        )
        self.function: Function = self._for_each_case(test)

    def require_collected(self, collector: pytest.Module | pytest.Class) -> None:
        """A declaration that pytest passes over would leave the session green, with nothing run."""
        marks = (mark for test in _tests_in(collector.obj, collector) for mark in vars(test)[_MARKS])
        if not any(mark is self._for_each_case.mark for mark in marks):
            message = (
                f"{self._place}: pytest collects no test from this evalctl.cases(...).\n"
                "Give it a test's name of its own, as in `test_agent = evalctl.cases(...)`, "
                "or decorate a test function with it."
            )
            pytest.fail(message, pytrace=False)

    def _decorate(self, function: Any) -> Function:
        is_generator = inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)
        if is_generator or not inspect.isfunction(function):
            message = f"{self._place}: evalctl.cases(...) decorates a test function, and not {function!r}."
            pytest.fail(message, pytrace=False)
        reads_trials = TRIAL in inspect.signature(function).parameters

        def test(*args: Any, evalctl_case: Verdict, **fixtures: Any) -> None:
            with evalctl_case.enforced(reads_trials=reads_trials) as calls:
                for arguments in calls:
                    function(*args, **fixtures, **arguments)

        async def async_test(*args: Any, evalctl_case: Verdict, **fixtures: Any) -> None:
            with evalctl_case.enforced(reads_trials=reads_trials) as calls:
                for arguments in calls:
                    await function(*args, **fixtures, **arguments)

        wrapper: Function = wraps(function)(async_test if inspect.iscoroutinefunction(function) else test)
        vars(wrapper)["__signature__"] = _with_fixture(function)
        return self._for_each_case(wrapper)


def _tests_in(holder: object, collector: pytest.Module | pytest.Class) -> Iterator[object]:
    """The marked functions of a module or class, and of its test classes, that have a test's name."""
    for name in dir(holder):
        value = inspect.getattr_static(holder, name, None)
        if issubclass(type(value), type):  # `isinstance` would wake a lazy proxy.
            if value is not holder and collector.istestclass(value, name):
                yield from _tests_in(value, collector)
        elif collector.funcnamefilter(name):
            test = getattr(value, "__func__", value)  # A static method's function.
            if _MARKS in getattr(test, "__dict__", ()):
                yield test


def _with_fixture(function: Function) -> inspect.Signature:
    """What pytest is to see: the function's parameters, with the plugin's fixture in place of `trial`."""
    kept = [each for each in inspect.signature(function).parameters.values() if each.name != TRIAL]
    fixture = inspect.Parameter(FIXTURE, inspect.Parameter.KEYWORD_ONLY)
    return inspect.Signature(sorted([*kept, fixture], key=lambda each: each.kind))
