"""The agent under test, from a run's options: its runner, model, overlay and prices."""

import os
import shutil
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.credentials import MASK
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.files.hashing import short_hash
from evalctl.runs.record import Participant
from evalctl.suites.option import declared
from evalctl.suites.options import RunOptions, is_acknowledged, untrusted
from evalctl.workspace.options import WorkspaceOptions
from evalctl.workspace.runners.choice import FLAG as ARGV_FLAG
from evalctl.workspace.runners.choice import choose_runner, code_files
from evalctl.workspace.runners.command_line import words_of
from evalctl.workspace.runners.overlay import FLAG as OVERLAY_FLAG
from evalctl.workspace.runners.overlay import Overlay
from evalctl.workspace.runners.ready import ready_runner
from evalctl.workspace.runners.usage import RunnerPrices
from evalctl.workspace.spec.load import LoadedWorkspaceSuite

if TYPE_CHECKING:
    from evalctl.workspace.runners.ready.protocol import ReadyRunner

ARTIFACTS_VARIABLE = "EVALCTL_ARTIFACTS_DIR"
_READY_FLAG, _MODEL_FLAG, _PRICES_FLAG = "--runner", "--model", "--prices"


class CodingAgent:
    """Who attempts a run's trials.

    `runner` is its command with this run's time limit, and `variables` what it gets beyond the suite's.
    """

    def __init__(self, suite: LoadedWorkspaceSuite, given: WorkspaceOptions, timeout: float) -> None:
        _require_agreement(given)
        self._suite, self.is_named, self.model = suite, given.names_runner, given.model
        self.ready = None if given.runner is None else ready_runner(given.runner)
        self.overlay = None if given.overlay is None else Overlay(given.overlay, suite)
        self.prices, self.variables = RunnerPrices(given.prices), dict[str, str]()
        runner, who = choose_runner(suite, given.runner_argv)
        if self.ready is not None and given.runner is not None:
            secrets = (*runner.redact_env_values, *self.ready.secrets)
            command = {"argv": (), "command": self.ready.command, "shell": True, "cwd": "", "stdin": ""}
            runner = structs.replace(runner, **command, redact_env_values=secrets)
            who, self.variables = _ready_participant(given.runner, given.model), self._variables(self.ready)
        self.runner = structs.replace(runner, timeout_seconds=timeout)
        self.participant = _with_overlay_and_prices(who, self.overlay, given.prices)

    @cached_property
    def may_keep_artifacts(self) -> bool:
        """Making a directory and removing it is a good part of what a trivial trial costs."""
        return self.is_named or any(ARTIFACTS_VARIABLE.encode() in text for text in self._texts())

    def with_secrets(self, suite: LoadedWorkspaceSuite) -> LoadedWorkspaceSuite:
        """The suite, with a ready runner's keys redacted too. Its scorers are not given them."""
        spec, suite = suite.config.spec, copy(suite)
        runner = structs.replace(spec.runner, redact_env_values=self.runner.redact_env_values)
        suite.config = structs.replace(suite.config, spec=structs.replace(spec, runner=runner))
        return suite

    def missing_program(self) -> EvalctlError | None:
        """For a run on this machine. A container has its own programs."""
        is_here = self._suite.config.spec.sandbox.kind in ("none", "bubblewrap")
        if self.ready is None or not is_here or shutil.which(self.ready.program):
            return None
        message = f'{_READY_FLAG}: "{self.ready.program}" is not on PATH.'
        hint = f"Install it, as with `{self.ready.install}`."
        return EvalctlError(Code.AGENT_UNAVAILABLE, message, hint, flag=_READY_FLAG)

    def _texts(self) -> Iterator[bytes]:
        yield " ".join(words_of(self.runner)).encode(errors="replace")
        view = self._suite.runner_view
        own = (view.origin / entry.path for entry in view.entries if entry.kind == "file")
        for file in (*own, *code_files(self.runner)):
            yield file.read_bytes() if os.access(file, os.R_OK) else ARTIFACTS_VARIABLE.encode()

    def _variables(self, ready: "ReadyRunner") -> dict[str, str]:
        names = ("PATH", "HOME", *ready.inherits, *ready.secrets)
        inherited = {name: os.environ[name] for name in names if name in os.environ}
        is_confined = self._suite.config.spec.sandbox.kind != "none"
        settings = {**ready.settings, **(ready.settings_in_sandbox if is_confined else {})}
        return inherited | settings | {"EVALCTL_MODEL": self.model or ""}


def inherited_agent(
    options: RunOptions, stored: Participant, *, will_run: bool, needs_trust: bool
) -> RunOptions:
    """The options with the stored run's agent, where the invoker names no other.

    With `needs_trust`, the stored run's word is not enough for a program to start or a folder to be read.
    """
    given, flags = options.group(WorkspaceOptions), dict(stored.flags)
    if given.names_runner and (given.runner is None or given.runner != flags.get(_READY_FLAG)):
        flags.pop(_MODEL_FLAG, None)
    if given.names_runner:
        flags = {flag: value for flag, value in flags.items() if flag not in (ARGV_FLAG, _READY_FLAG)}
    inherited = {}
    for field, option in declared(WorkspaceOptions).items():
        if (value := flags.get(option.label)) is None or getattr(given, field) is not None:
            continue
        if will_run and option.label == ARGV_FLAG and MASK in value:
            raise bad_value(ARGV_FLAG, f"The secret in `{value}` was not stored.", f"Give {ARGV_FLAG} again.")
        if option.choices and value not in option.choices:
            raise bad_value(option.label, f'the stored run names "{value}".', "Upgrade evalctl.")
        is_risky = option.label in (ARGV_FLAG, _READY_FLAG, OVERLAY_FLAG)
        if will_run and needs_trust and is_risky and not is_acknowledged(options.acknowledge):
            raise untrusted(option.label, value)
        inherited[field] = value
    return options.updated(**inherited)


def _require_agreement(given: WorkspaceOptions) -> None:
    if given.runner is not None and given.runner_argv is not None:
        raise bad_value(_READY_FLAG, f"this cannot go with {ARGV_FLAG}.", "Give one of the two.")
    if given.model is not None and given.runner is None:
        hint = f"Add {_READY_FLAG} NAME, or name the model in your runner's own command."
        raise bad_value(_MODEL_FLAG, f"in a workspace suite this is for {_READY_FLAG}.", hint)
    if given.model is not None and not given.model.isprintable():
        raise bad_value(_MODEL_FLAG, "this names no model.", "Write it as the agent's own --model takes it.")
    if given.runner is not None and given.model is None and ready_runner(given.runner).needs_model:
        hint = f"Add {_MODEL_FLAG} MODEL, or `model` in a leaderboard's row."
        raise bad_value(_READY_FLAG, f"{given.runner} needs a model.", hint)


def _ready_participant(name: str, model: str | None) -> Participant:
    if model is None:
        return Participant(spec=name, flags=((_READY_FLAG, name),))
    return Participant(spec=f"{name}:{model}", model=model, flags=((_READY_FLAG, name), (_MODEL_FLAG, model)))


def _with_overlay_and_prices(who: Participant, overlay: Overlay | None, prices: str | None) -> Participant:
    if overlay is not None:
        who = structs.replace(
            who,
            spec=f"{who.spec} + overlay {overlay.name}",
            digest=short_hash([who.digest, overlay.tree.digest]),
            flags=(*who.flags, (OVERLAY_FLAG, overlay.name)),
            compared_as=(
                ("runner", who.description),
                ("overlay", f"{overlay.name} (content {short_hash(overlay.tree.digest)})"),
            ),
        )
    return who if prices is None else structs.replace(who, flags=(*who.flags, (_PRICES_FLAG, prices)))
