"""For type checkers. `make generate` writes this file from the declarations of the options."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypedDict

from evalctl.runs.results import Results
from evalctl.scores.comparison import Baseline

class RunKeywords(TypedDict, total=False):
    """The keywords of `evalctl.run`."""

    agent: str | PathLike[str] | Callable[..., Any] | None
    user: str | PathLike[str] | Callable[..., Any] | None
    judge: str | None
    agent_headers: Mapping[str, str] | None
    serve: str | int | None
    public_url: str | None
    model: str | None
    user_model: str | None
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None
    max_tokens: int | None
    user_base_url: str | None
    provider: Literal["anthropic", "bedrock"] | None
    region: str | None
    aws_profile: str | None
    openai_base_url: str | None
    openai_api: Literal["responses", "chat"] | None
    prices: str | PathLike[str] | None
    max_cost: float | None
    runner_argv: str | Sequence[str] | None
    runner: Literal["claude-code", "codex", "mini-swe-agent"] | None
    overlay: str | PathLike[str] | None
    sandbox: Literal["none", "bubblewrap", "container", "docker", "podman"] | None
    slots: int | None
    inferctl_task: str | None
    k: int | None
    tasks: Sequence[str] | None
    tags: Sequence[str] | None
    fail_on_fail: bool
    fail_under: float | str | None
    floors: Mapping[str, float | str] | None
    baseline: str | PathLike[str] | Results | Baseline | None
    fail_on_regression: bool
    allow_changed: bool
    compare_changed: bool
    fail_on_significant_drop: bool
    fail_fast: bool
    jobs: int | None
    timeout: int | None
    queue: Literal["local", "dask", "spoolctl"] | None
    scheduler: str | None
    events: str | PathLike[str] | None
    out: str | PathLike[str] | None
    no_html: bool
    open: bool
    run_id: str | None
    resume: str | PathLike[str] | None
    runs_dir: str | PathLike[str] | None
    reservation_ttl: int | None
    acknowledge: bool
