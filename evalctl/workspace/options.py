"""The options that only a workspace suite takes."""

import shlex
from collections.abc import Sequence
from functools import partial
from typing import get_args

from evalctl.models.options import AgentModelOptions, PriceOptions
from evalctl.sandbox.protocol import SandboxKind
from evalctl.suites.option import StrPath, option
from evalctl.suites.option_values import identifier, whole_number
from evalctl.suites.options import MAX_JOBS, CostOptions
from evalctl.workspace.runners.ready import ReadyName

SPOOLCTL = "spoolctl"


def _command_line(keyword: str, given: object) -> object:
    return shlex.join(map(str, given)) if isinstance(given, list | tuple) and given else given


class WorkspaceOptions(CostOptions, PriceOptions, AgentModelOptions):
    """Which runner is started, and through which outside tools."""

    runner_argv: str | None = option(
        "--runner-argv",
        value="ARGV",
        free_text=True,
        help="Run this command line in place of a workspace suite's runner. $EVALCTL_TASK is the task.",
        lifetime="participant",
        in_models_file="The command line of a coding agent.",
        accepts=str | Sequence[str],
        read=_command_line,
    )
    runner: ReadyName | None = option(
        "--runner",
        value="NAME",
        choices=get_args(ReadyName),
        help="Run this coding agent in place of a workspace suite's runner, with its usage and steps.",
        lifetime="participant",
        in_models_file="A coding agent that evalctl knows, as `run --runner`.",
    )
    overlay: str | None = option(
        "--overlay",
        value="PATH",
        help="Lay a directory, a file or NAME=FILE, as in AGENTS.md=new.md, over each runner's workspace.",
        lifetime="participant",
        in_models_file="Instructions for a coding agent, as `run --overlay`.",
        accepts=StrPath,
    )
    sandbox: SandboxKind | None = option(
        "--sandbox",
        value="KIND",
        choices=get_args(SandboxKind),
        help="Run a workspace suite's programs in this sandbox (default: the suite's, or none).",
        stored_at=("sandbox",),
    )
    slots: int | None = option(
        "--slots",
        value="N",
        parse=partial(whole_number, most=MAX_JOBS),
        help="spoolctl's worker slots (default: --jobs).",
        stored_at=("execution", "slots"),
        inherit_if=lambda given: given.queue in (None, SPOOLCTL),
        run_only=True,
    )
    inferctl_task: str | None = option(
        "--inferctl-task",
        value="TASK",
        parse=identifier,
        help="Record inferctl's preflight of this task before each runner.",
        stored_at=("provenance", "inferctl", "task"),
        run_only=True,
    )

    @property
    def names_runner(self) -> bool:
        """Whether the invoker chose the agent, in place of the suite's runner."""
        return self.runner_argv is not None or self.runner is not None
