"""evalctl tells a team whether its AI agent is safe to ship.

The names in `__all__` are the public API; every module of the package is private. They are imported
on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evalctl.contract.errors import EvalctlError

_HOMES = {
    "EvalctlError": "contract.errors",
    "ToolError": "domain.calls",
    "ToolResult": "domain.calls",
}

__all__ = ["EvalctlError"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evalctl' has no attribute {name!r}")
    return getattr(import_module(f"evalctl.{_HOMES[name]}"), name)
