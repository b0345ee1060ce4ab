"""Lets a verb name how its answer is drawn without importing rich, which only a terminal needs."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evalctl.reports.terminal.screen import Screen


def drawn_by(function: str, data: Any) -> Callable[["Screen"], None]:
    """`function` is `module:name` in `evalctl.reports.terminal`, and takes a screen and `data`."""
    module, name = function.split(":")
    return lambda screen: getattr(import_module(f"evalctl.reports.terminal.{module}"), name)(screen, data)
