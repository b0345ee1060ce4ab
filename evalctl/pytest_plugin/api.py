"""`evalctl.cases`. This module can be imported without pytest."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from evalctl.suites.option import StrPath
from evalctl.workflows.keywords import with_run_keywords

if TYPE_CHECKING:
    from evalctl.workflows.run_keywords import RunKeywords

Test = TypeVar("Test", bound=Callable[..., Any])


@with_run_keywords
def cases(suite: StrPath, **keywords: "Unpack[RunKeywords]") -> Callable[[Test], Test]:
    """One pytest test for each case of a suite, and one for its gates, all from one run.

        test_freight = evalctl.cases("examples/freight", agent="agent.py", k=3)

    The keywords are those of `run`. As a decorator it adds your own assertions: the function is called for
    each trial of the case, and gets that `Trial` if it has a parameter named `trial`.
    """
    from evalctl.pytest_plugin.functions import declare_tests

    __tracebackhide__ = True
    return declare_tests(suite, keywords, sys._getframe(1))
