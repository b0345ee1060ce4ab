"""What the shared run means for one test.

A missing grade is raised while the test is set up, which pytest reports as an error. A failure is raised
when it is called.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NoReturn, Protocol

import pytest
from _pytest.skipping import xfailed_key

from evalctl.contract.errors import EvalctlError
from evalctl.domain.python_checks.view import Trial
from evalctl.pytest_plugin.declaration import Declaration, Subject, error_text
from evalctl.pytest_plugin.failure_text import case_text, gates_text, trial_text, ungraded_trials
from evalctl.pytest_plugin.selection import selection_of
from evalctl.pytest_plugin.shared_run import RunNote, play_once
from evalctl.runs.directory import RunDir
from evalctl.scores.cases import CaseResult
from evalctl.scores.gates import why_powerless
from evalctl.workflows.api import typed_errors
from evalctl.workflows.reading.public_trials import read_public_trials
from evalctl.workflows.reading.results import finished_results

__tracebackhide__ = True

# The parameter in which a decorated function gets each trial.
TRIAL = "trial"

# The keyword arguments of each call of a decorated function.
Calls = Iterable[Mapping[str, Trial]]

_NOT_SHARED = "evalctl.cases shares one run among workers, so they must all be on this machine, as with -n."


class Verdict(Protocol):
    """The value of the plugin's fixture."""

    def enforced(self, *, reads_trials: bool) -> AbstractContextManager[Calls]:
        """Fails the test if the run says so. A decorated function is called inside."""


class PlayedRun:
    """A declaration's run, once it has finished."""

    def __init__(self, declaration: Declaration, note: RunNote) -> None:
        self.run = RunDir(Path(note.directory, note.run or ""))
        self.results = finished_results(self.run, as_stored=True)
        self.cases = {case.id: case for case in self.results.cases}
        self.is_whole = len(self.cases) == len(declaration.cases)

    def allowance(self, case: CaseResult) -> str | None:
        """Why a case may fail: a gate that the user chose weighs it, and every gate holds on every case."""
        if not self.is_whole or self.results.outcome != "complete":
            return None
        weighing = {"fail_under", *(f"floor:{tag}" for tag in case.tags)}
        since = self.results.baseline
        if since and any(each.id == case.id and each.is_compared for each in since.cases):
            on_baseline = (gate.name for gate in self.results.gates if gate.on_baseline)
            weighing |= {name for name in on_baseline if not why_powerless(name, since)}
        return next(
            (f"{g.name} allows it: {g.detail}" for g in self.results.gates if g.name in weighing), None
        )


_PLAYED = pytest.StashKey[dict[Declaration, PlayedRun | str]]()


def verdict_for(request: pytest.FixtureRequest, folder: Path | None) -> Verdict:
    subject: Subject = request.param
    played = request.config.stash.setdefault(_PLAYED, {})
    if subject.declaration not in played:
        played[subject.declaration] = _play(subject.declaration, request.session, folder)
    if isinstance(run := played[subject.declaration], str):
        _error(request.node, run)
    return (
        GatesVerdict(run, request.node)
        if subject.case is None
        else CaseVerdict(run, subject.case, request.node)
    )


def _play(declaration: Declaration, session: pytest.Session, folder: Path | None) -> PlayedRun | str:
    """The run, or why there is none."""
    if folder is None:
        return _NOT_SHARED
    try:
        with typed_errors():
            note = play_once(declaration, selection_of(declaration, session), folder)
            return note.error or PlayedRun(declaration, note)
    except EvalctlError as error:
        return error_text(error)


class CaseVerdict:
    """The verdict on one case, whose every trial must pass."""

    def __init__(self, played: PlayedRun, id: str, item: pytest.Item) -> None:
        if id not in played.cases:
            _error(item, f'Run "{played.run.id}" did not play "{id}", which was not selected when it began.')
        self._played, self._case, self._item = played, played.cases[id], item
        self._trial: int | None = None
        if self._case.status == "error" or ungraded_trials(self._case):
            _error(item, case_text(played.run, self._case))

    @contextmanager
    def enforced(self, *, reads_trials: bool) -> Iterator[Calls]:
        run, case = self._played.run, self._case
        allowance = self._played.allowance(case) if case.status != "pass" else None
        if case.status != "pass" and allowance is None:
            pytest.fail(case_text(run, case), pytrace=False)
        try:
            yield self._each_trial() if reads_trials else [{}]
        except (Exception, pytest.fail.Exception):
            if self._trial is not None:
                self._item.add_report_section("call", "trial", trial_text(run, case.id, self._trial))
            raise
        if allowance is not None:
            pytest.xfail(allowance)

    def _each_trial(self) -> Calls:
        try:
            with typed_errors():
                trials = read_public_trials(self._played.run, self._case.id)
        except EvalctlError as error:
            raise pytest.fail.Exception(error_text(error), pytrace=False) from None
        for number, trial in enumerate(trials):
            self._trial = number
            yield {TRIAL: trial}


class GatesVerdict:
    """The verdict on the run's gates. To hold on some of the cases is not yet to pass."""

    def __init__(self, played: PlayedRun, item: pytest.Item) -> None:
        self._results = results = played.results
        if results.outcome == "incomplete":
            _error(item, gates_text(results))
        if results.outcome == "complete" and not played.is_whole:
            pytest.skip("No gate failed, but only some of the cases were selected.")

    @contextmanager
    def enforced(self, *, reads_trials: bool) -> Iterator[Calls]:
        if self._results.outcome != "complete":
            pytest.fail(gates_text(self._results), pytrace=False)
        yield []


def _error(item: pytest.Item, text: str) -> NoReturn:
    """An `xfail` mark expects the agent to fail, and must not excuse a run that has no grade."""
    item.stash[xfailed_key] = None
    pytest.fail(text, pytrace=False)
