"""The functions of the public API that put a workflow behind plain arguments."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Unpack

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import storage_failed
from evalctl.runs.results import Results
from evalctl.scores.cases import Case
from evalctl.scores.comparison import Baseline, Comparison
from evalctl.suites.option import StrPath
from evalctl.workflows.keywords import read_keywords, run_signature
from evalctl.workflows.opening import locate, open_suite
from evalctl.workflows.reading import results
from evalctl.workflows.reading.report import result_notices
from evalctl.workflows.running.baseline import compare_results
from evalctl.workflows.running.own_modules import own_modules
from evalctl.workflows.running.run import run_suite

if TYPE_CHECKING:
    from evalctl.workflows.run_keywords import RunKeywords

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


def run(suite: StrPath | None = None, **keywords: "Unpack[RunKeywords]") -> Results:
    """Run a suite as `evalctl run` does, and return its results. `agent` may also be the class itself.

    A failed gate or a skipped trial raises nothing: assert that `results.outcome == "complete"`. Calling
    again with the same `run_id` resumes the run. Whatever stops it from running raises `EvalctlError`.
    A warning that the results do not show, as that a finished run was reused, is a `UserWarning`.
    """
    options = read_keywords(_RUN_SIGNATURE.bind(suite, **keywords).arguments)
    with _typed_errors(), own_modules():
        reported = run_suite(options)
    shown = result_notices(reported.results)
    for notice in reported.notices:
        if notice not in shown and notice.code not in _KNOWN_TO_THE_CALLER:
            warnings.warn(f"{notice.code}: {notice.message}", stacklevel=2)
    return reported.results


_RUN_SIGNATURE = run_signature(returns=Results)
run.__signature__ = _RUN_SIGNATURE  # type: ignore[attr-defined]
run.__annotations__ = {name: each.annotation for name, each in _RUN_SIGNATURE.parameters.items()}
run.__annotations__["return"] = Results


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


def compare_runs(
    baseline: Results | Baseline | StrPath, results: Results | StrPath, *, compare_changed: bool = False
) -> Comparison:
    """What broke, was fixed or changed since `baseline`. Each run may be named as for `load_results`."""
    return compare_results(
        baseline if isinstance(baseline, Results | Baseline) else os.fspath(baseline),
        results if isinstance(results, Results) else load_results(results),
        compare_changed=compare_changed,
    )


@contextmanager
def _typed_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise storage_failed(error) from error
