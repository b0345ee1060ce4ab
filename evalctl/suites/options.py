"""What an invoker can ask of a run. None leaves the choice to a default or a stored run."""

import os
from typing import Any

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, bad_value

ACKNOWLEDGE_FLAG = "--acknowledge-unsandboxed-runner"
ACKNOWLEDGE_VARIABLE = "EVALCTL_ACKNOWLEDGE_UNSANDBOXED_RUNNER"

MAX_TRIALS = 1000
MAX_JOBS = 4096

# The options that fit one kind of suite only, and their flags.
KIND_FLAGS = {
    "domain": {
        "agent": "--agent",
        "user": "--user",
        "model": "--model",
        "user_model": "--user-model",
        "effort": "--effort",
        "provider": "--provider",
        "region": "--region",
        "aws_profile": "--aws-profile",
        "openai_base_url": "--openai-base-url",
        "prices": "--prices",
        "max_cost": "--max-cost",
        "agent_headers": "--agent-header",
    },
    "workspace": {
        "runner_argv": "--runner-argv",
        "slots": "--slots",
        "inferctl_task": "--inferctl-task",
    },
}


class RunOptions(Struct, frozen=True, kw_only=True):
    suite: str | None = None
    resume: str | None = None
    run_id: str | None = None
    runs_dir: str | None = None
    agent: Any = None  # A spec, or from the API a class.
    user: str | None = None
    model: str | None = None
    user_model: str | None = None
    effort: str | None = None
    provider: str | None = None
    region: str | None = None
    aws_profile: str | None = None
    openai_base_url: str | None = None
    prices: str | None = None
    max_cost: float | None = None
    runner_argv: str | None = None
    queue: str | None = None
    scheduler: str | None = None
    slots: int | None = None
    inferctl_task: str | None = None
    agent_headers: tuple[str, ...] = ()
    trials: int | None = None
    tasks: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    jobs: int | None = None
    timeout: float | None = None
    reservation_ttl: int | None = None
    fail_on_fail: bool = False
    fail_under: float | None = None
    floors: tuple[tuple[str, float], ...] = ()
    baseline: Any = None  # A run's name, or from the API its `Baseline`.
    fail_on_regression: bool = False
    fail_on_significant_drop: bool = False
    allow_changed: bool = False
    out: str | None = None
    no_html: bool = False
    open: bool = False
    acknowledge: bool = False

    def __post_init__(self) -> None:
        if self.open and self.no_html:
            raise bad_value("--open", "--no-html leaves no report to open.", "Remove one of the two.")


def default_jobs() -> int:
    return min(os.cpu_count() or 1, 4)


def is_acknowledged(by_flag: bool) -> bool:
    return by_flag or os.environ.get(ACKNOWLEDGE_VARIABLE, "").strip().lower() in ("1", "true", "yes", "on")


def untrusted(flag: str, value: str) -> EvalctlError:
    return EvalctlError(
        Code.UNACKNOWLEDGED,
        f'The stored run names "{value}", and anyone could have written that run.',
        f"If it is what you mean, give it again with {flag}, or add {ACKNOWLEDGE_FLAG}.",
        flag=flag,
    )


def require_fit(options: RunOptions, kind: str) -> None:
    if options.queue == "spoolctl" and kind != "workspace":
        raise bad_value(
            "--queue", f"spoolctl is for workspace suites, and this is a {kind} suite.", "Use dask."
        )
    for owner, flags in KIND_FLAGS.items():
        for field, flag in flags.items():
            if owner != kind and getattr(options, field) not in (None, ()):
                raise bad_value(
                    flag, f"this is for {owner} suites, and this is a {kind} suite.", f"Remove {flag}."
                )
