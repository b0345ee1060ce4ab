"""Calls a suite's check, and reads its answer."""

import reprlib
from collections.abc import Callable
from typing import Any

from evalctl.domain.python_checks.view import CheckFailure, Trial, TrialCall, TrialMessage
from evalctl.domain.tools.calls import BrokenTool
from evalctl.domain.tools.suite_function import SuiteFunction


class PythonCheck(SuiteFunction):
    """A function of the suite that judges a trial.

    It runs only once it `may_run`, so a verb that takes no acknowledgment cannot run it by grading.
    """

    role = "check"
    may_run = False

    def failure(self, trial: Trial) -> CheckFailure | None:
        """None only if it returns True.

        One that breaks fails the trial. Were the trial skipped, an agent could escape the check by naming a
        row that does not exist.
        """
        try:
            if not self.may_run:
                raise self._broken("was not run, since the suite's code was not acknowledged")
            function = self.load()
            return self._in_time(lambda: self._call(function, trial))
        except BrokenTool as error:
            return CheckFailure(str(error))

    def _call(self, function: Callable[..., Any], trial: Trial) -> CheckFailure | None:
        try:
            answer = function(trial)
        except BaseException as error:  # On a thread of its own, whatever is raised is the check's doing.
            raise self._broken(f"raised {self._account(error)}") from error
        if answer is True:
            return None
        if answer is False:
            return CheckFailure(f"The Python check {self.name} returned False.")
        failure = CheckFailure(answer) if isinstance(answer, str) else answer
        if _is_well_formed(failure, trial):
            return CheckFailure(str(failure.why), failure.at)
        raise self._broken(f"returned {reprlib.repr(answer)}, and must return True, False or why it fails")


def _is_well_formed(failure: Any, trial: Trial) -> bool:
    if not (isinstance(failure, CheckFailure) and isinstance(failure.why, str) and failure.why.strip()):
        return False
    if isinstance(failure.at, TrialMessage):
        return failure.at in trial.messages
    return failure.at is None or (isinstance(failure.at, TrialCall) and failure.at in trial.calls)
