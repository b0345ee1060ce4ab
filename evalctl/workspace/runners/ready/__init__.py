"""The coding agents that `--runner` can start. Each is one module here, which has a `RUNNER`."""

from importlib import import_module
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from evalctl.workspace.runners.ready.protocol import ReadyRunner

ReadyName = Literal["claude-code", "codex", "mini-swe-agent"]


def ready_runner(name: str) -> "ReadyRunner":
    runner: ReadyRunner = import_module(f"{__name__}.{name.replace('-', '_')}").RUNNER
    return runner
