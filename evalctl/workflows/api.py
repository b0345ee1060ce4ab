"""The functions of the public API that put a workflow behind plain arguments."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import storage_failed
from evalctl.runs.results import Results
from evalctl.scores.cases import Case
from evalctl.scores.comparison import Baseline, Comparison
from evalctl.workflows.keywords import Queue, read_keywords
from evalctl.workflows.opening import locate, open_suite
from evalctl.workflows.reading import results
from evalctl.workflows.reading.report import result_notices
from evalctl.workflows.running.baseline import compare_results
from evalctl.workflows.running.own_modules import own_modules
from evalctl.workflows.running.run import run_suite

StrPath = str | os.PathLike[str]

# The caller has acknowledged the one, and `Results.provisional` says the other.
_KNOWN_TO_THE_CALLER = (Code.UNSANDBOXED_RUNNER, Code.REVIEW_PENDING)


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
    suite: StrPath | None = None,
    *,
    agent: StrPath | Callable[..., Any] | None = None,
    user: str | None = None,
    k: int | None = None,
    tasks: Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
    fail_under: float | str | None = None,
    floors: Mapping[str, float | str] | None = None,
    fail_on_fail: bool = False,
    baseline: StrPath | Results | Baseline | None = None,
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
    runner_argv: str | Sequence[str] | None = None,
    jobs: int | None = None,
    queue: Queue | None = None,
    scheduler: str | None = None,
    slots: int | None = None,
    inferctl_task: str | None = None,
    timeout: int | None = None,
    agent_headers: Mapping[str, str] | None = None,
    run_id: str | None = None,
    resume: StrPath | None = None,
    runs_dir: StrPath | None = None,
    out: StrPath | None = None,
    no_html: bool = False,
    open: bool = False,
    reservation_ttl: int | None = None,
    acknowledge: bool = False,
) -> Results:
    """Run a suite as `evalctl run` does, and return its results. `agent` may also be the class itself.

    A failed gate or a skipped trial raises nothing: assert that `results.outcome == "complete"`. Calling
    again with the same `run_id` resumes the run. Whatever stops it from running raises `EvalctlError`.
    A warning that the results do not show, as that a finished run was reused, is a `UserWarning`.
    """
    options = read_keywords(locals())
    with _typed_errors(), own_modules():
        ran = run_suite(options)
    shown = result_notices(ran.results)
    for notice in ran.notices:
        if notice not in shown and notice.code not in _KNOWN_TO_THE_CALLER:
            warnings.warn(f"{notice.code}: {notice.message}", stacklevel=2)
    return ran.results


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


def compare_runs(baseline: Results | Baseline | StrPath, results: Results | StrPath) -> Comparison:
    """What broke, was fixed or changed since `baseline`. Each run may be named as for `load_results`."""
    return compare_results(
        baseline if isinstance(baseline, Results | Baseline) else load_results(baseline),
        results if isinstance(results, Results) else load_results(results),
    )


@contextmanager
def _typed_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise storage_failed(error) from error
