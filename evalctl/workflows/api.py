"""The functions of the public API that put a workflow behind plain arguments."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, storage_failed
from evalctl.domain.python_checks.view import Trial
from evalctl.files.store import read_if_intact
from evalctl.runs.directory import RUNS_ROOT, RunDir
from evalctl.runs.exit_guard import exit_guarded
from evalctl.runs.results import Results, Summary
from evalctl.scores.cases import Case
from evalctl.scores.comparison import Baseline, Comparison
from evalctl.suites.option import StrPath
from evalctl.suites.options import RunOptions
from evalctl.workflows.keywords import read_keywords, with_run_keywords
from evalctl.workflows.opening import locate, open_suite
from evalctl.workflows.reading import results
from evalctl.workflows.reading.public_trials import read_public_trials
from evalctl.workflows.reading.report import result_notices
from evalctl.workflows.running.gating.baseline import compare_results
from evalctl.workflows.running.own_modules import kept_modules
from evalctl.workflows.running.run import ReportedRun, run_suite

if TYPE_CHECKING:
    from evalctl.workflows.run_keywords import RunKeywords

# The caller has acknowledged the one, and `Results.provisional` says the other.
KNOWN_TO_THE_CALLER = (Code.UNSANDBOXED_RUNNER, Code.REVIEW_PENDING)
# The attribute in which `Results` that this module returns remember their run.
_DIRECTORY = "_directory"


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


@with_run_keywords
def run(suite: StrPath | None = None, **keywords: "Unpack[RunKeywords]") -> Results:
    """Run a suite as `evalctl run` does, and return its results. `agent` may also be the class itself.

    A failed gate or a skipped trial raises nothing: assert that `results.outcome == "complete"`. Calling
    again with the same `run_id` resumes the run. Whatever stops it from running raises `EvalctlError`.
    A warning that the results do not show, as that a finished run was reused, is a `UserWarning`.
    """
    directory = Path.cwd()
    reported = run_in_this_process(read_keywords(signature(run).bind(suite, **keywords).arguments))
    shown = result_notices(reported.results)
    for notice in reported.notices:
        if notice not in shown and notice.code not in KNOWN_TO_THE_CALLER:
            warnings.warn(f"{notice.code}: {notice.message}", stacklevel=2)
    return _found_at(reported.results, directory / reported.run.path)


def run_in_this_process(options: RunOptions) -> ReportedRun:
    given = options.values()
    with typed_errors(), exit_guarded(), kept_modules(options.resume, given.get("agent"), given.get("user")):
        return run_suite(options)


def load_suite(suite: StrPath) -> LoadedSuite:
    """Read and validate a suite, by path or name, without running any of its code."""
    with typed_errors():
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
    with typed_errors():
        return _found_at(results.load_results(os.fspath(run)), _place_of(os.fspath(run)))


def load_trials(run: Results | StrPath, case: str) -> tuple[Trial, ...]:
    """Every trial of a domain's case, with its calls, its messages and its final world.

    `run` is `Results`, or what `load_results` takes. No code of the suite runs. A trial that was never
    played raises `EvalctlError`, as does a run of a workspace suite or of traces.
    """
    with typed_errors():
        found = _run_of(run) if isinstance(run, Results) else results.run_with_trials(os.fspath(run))
        return read_public_trials(found, case)


def _place_of(reference: str) -> Path | None:
    run = results.run_behind(reference, None)
    return run.path.absolute() if run else None


def _found_at(found: Results, directory: Path | None) -> Results:
    vars(found)[_DIRECTORY] = directory
    return found


def _run_of(wanted: Results) -> RunDir:
    """The run that has these very results. Its id may have been used again, or it may have been resumed."""
    run = RunDir(vars(wanted).get(_DIRECTORY) or RUNS_ROOT / wanted.run_id)
    stored = read_if_intact(run.results, Summary)
    if not (stored and stored.report_hash == wanted.report_hash and wanted.nonce in ("", run.record.nonce)):
        message = f'{run.path} does not hold the run "{wanted.run_id}" that these results are of.'
        hint = "Results alone hold no trials. Name the run by its directory."
        raise EvalctlError(Code.RUN_NOT_FOUND, message, hint)
    return run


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
def typed_errors() -> Iterator[None]:
    """A failure of the file system becomes an `EvalctlError` like any other."""
    try:
        yield
    except OSError as error:
        raise storage_failed(error) from error
