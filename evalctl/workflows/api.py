"""The functions of the public API that put a workflow behind plain arguments."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from msgspec import Struct

from evalctl.contract.errors import bad_value, storage_failed
from evalctl.runs.names import safe_id
from evalctl.runs.results import Results
from evalctl.scores.cases import Case
from evalctl.workflows.numbers import amount, percentage, whole_number
from evalctl.workflows.options import MAX_JOBS, MAX_TRIALS, RunOptions
from evalctl.workflows.reading import results
from evalctl.workflows.running.run import run_suite
from evalctl.workflows.suites.opening import locate, open_suite

StrPath = str | os.PathLike[str]


class LoadedSuite(Struct, frozen=True, kw_only=True):
    """A valid suite. It can be passed to `run` in place of a path."""

    name: str
    kind: str
    directory: str
    cases: tuple[Case, ...]
    provisional: bool
    warnings: tuple[str, ...]

    def __fspath__(self) -> str:
        return self.directory


def run(
    suite: StrPath,
    *,
    agent: str | Callable[..., Any] | None = None,
    user: str | None = None,
    k: int = 1,
    tasks: Sequence[str] = (),
    tags: Sequence[str] = (),
    fail_under: float | str | None = None,
    floors: Mapping[str, float | str] | None = None,
    fail_on_fail: bool = False,
    baseline: StrPath | None = None,
    fail_on_regression: bool = False,
    fail_on_significant_drop: bool = False,
    allow_changed: bool = False,
    model: str | None = None,
    user_model: str | None = None,
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = None,
    provider: Literal["anthropic", "bedrock"] | None = None,
    region: str | None = None,
    aws_profile: str | None = None,
    openai_base_url: str | None = None,
    prices: StrPath | None = None,
    max_cost: float | None = None,
    runner_argv: str | None = None,
    jobs: int | None = None,
    queue: Literal["local", "dask"] = "local",
    scheduler: str | None = None,
    timeout: int | None = None,
    agent_headers: Mapping[str, str] | None = None,
    run_id: str | None = None,
    runs_dir: StrPath | None = None,
    acknowledge: bool = False,
) -> Results:
    """Run a suite as `evalctl run` does, and return its results. `agent` may also be the class itself.

    A failed gate or a skipped trial raises nothing: assert that `results.outcome == "complete"`. Calling
    again with the same `run_id` resumes the run. Whatever stops it from running raises `EvalctlError`.
    """
    if queue not in ("local", "dask"):
        raise bad_value("queue", f'"{queue}" is not a queue.', 'Use "local" or "dask".')
    options = RunOptions(
        suite=os.fspath(suite),
        agent=os.fspath(agent) if isinstance(agent, os.PathLike) else agent,
        user=user,
        trials=whole_number("k", k, MAX_TRIALS),
        tasks=(tasks,) if isinstance(tasks, str) else tuple(tasks),
        tags=(tags,) if isinstance(tags, str) else tuple(tags),
        fail_under=None if fail_under is None else percentage("fail_under", fail_under),
        floors=tuple((tag, percentage("floors", least)) for tag, least in (floors or {}).items()),
        fail_on_fail=fail_on_fail,
        baseline=None if baseline is None else os.fspath(baseline),
        fail_on_regression=fail_on_regression,
        fail_on_significant_drop=fail_on_significant_drop,
        allow_changed=allow_changed,
        model=model,
        user_model=user_model,
        effort=effort,
        provider=provider,
        region=region,
        aws_profile=aws_profile,
        openai_base_url=openai_base_url,
        prices=None if prices is None else os.fspath(prices),
        max_cost=None if max_cost is None else amount("max_cost", max_cost),
        runner_argv=runner_argv,
        jobs=None if jobs is None else whole_number("jobs", jobs, MAX_JOBS),
        queue=queue,
        scheduler=scheduler,
        timeout=None if timeout is None else whole_number("timeout", timeout),
        agent_headers=tuple(f"{name}: {value}" for name, value in (agent_headers or {}).items()),
        run_id=None if run_id is None else safe_id("run_id", run_id),
        runs_dir=None if runs_dir is None else os.fspath(runs_dir),
        acknowledge=acknowledge,
    )
    with _typed_errors():
        return run_suite(options).results


def load_suite(suite: StrPath) -> LoadedSuite:
    """Read and validate a suite, by path or name, without running any of its code."""
    with _typed_errors():
        definition = open_suite(locate(os.fspath(suite)))
    return LoadedSuite(
        name=definition.name,
        kind=definition.kind,
        directory=str(definition.directory),
        cases=definition.cases,
        provisional=bool(definition.pending),
        warnings=tuple(notice.message for notice in definition.notices),
    )


def load_results(run: StrPath) -> Results:
    """The results of a finished run, named by id, by its directory or by a `results.json`."""
    with _typed_errors():
        return results.load_results(os.fspath(run))


@contextmanager
def _typed_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise storage_failed(error) from error
