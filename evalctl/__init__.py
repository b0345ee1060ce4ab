"""evalctl tells a team whether its AI agent is safe to ship.

The names in `__all__` are the public API; every module of the package is private. They are imported
on first use, so that the command line starts quickly.

PYTEST_DONT_REWRITE: pytest would otherwise warn a program that imports evalctl before it calls pytest.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evalctl.contract.errors import EvalctlError
    from evalctl.conversation.session import CallerSession, Session
    from evalctl.domain.python_checks.view import CheckFailure, Trial, TrialCall, TrialMessage
    from evalctl.domain.spec.tasks import CallExpect, ReferenceCall
    from evalctl.domain.tools.calls import ToolError, ToolResult
    from evalctl.pytest_plugin.api import cases
    from evalctl.runs.results import Results, baseline_snapshot, caller_notes, critical_failures
    from evalctl.scores.cases import Verdict, trial_status
    from evalctl.scores.rates import pass_at_k, pass_hat_k, wilson_interval
    from evalctl.workflows.api import compare_runs, load_results, load_suite, load_trials, run

__all__ = [
    "CallExpect",
    "CallerSession",
    "CheckFailure",
    "EvalctlError",
    "ReferenceCall",
    "Results",
    "Session",
    "ToolError",
    "ToolResult",
    "Trial",
    "TrialCall",
    "TrialMessage",
    "Verdict",
    "baseline_snapshot",
    "caller_notes",
    "cases",
    "compare_runs",
    "critical_failures",
    "load_results",
    "load_suite",
    "load_trials",
    "pass_at_k",
    "pass_hat_k",
    "run",
    "trial_status",
    "wilson_interval",
]

_HOMES = {
    "contract.errors": ("EvalctlError",),
    "conversation.session": ("CallerSession", "Session"),
    "domain.python_checks.view": ("CheckFailure", "Trial", "TrialCall", "TrialMessage"),
    "domain.tools.calls": ("ToolError", "ToolResult"),
    "domain.spec.tasks": ("CallExpect", "ReferenceCall"),
    "pytest_plugin.api": ("cases",),
    "runs.results": ("Results", "baseline_snapshot", "caller_notes", "critical_failures"),
    "scores.cases": ("Verdict", "trial_status"),
    "scores.rates": ("pass_at_k", "pass_hat_k", "wilson_interval"),
    "workflows.api": ("compare_runs", "load_results", "load_suite", "load_trials", "run"),
}

if not TYPE_CHECKING:  # Hidden from type checkers, so that they still catch a misspelt name.

    def __getattr__(name):
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"evalctl.{module}"), name)
        raise AttributeError(f"module 'evalctl' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
