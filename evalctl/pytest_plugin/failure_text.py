"""What a test prints when it does not pass. Its first line is what pytest's short summary shows."""

import io
from functools import lru_cache

from evalctl.contract.errors import EvalctlError
from evalctl.contract.paging import MAX_LIMIT, Paging
from evalctl.contract.words import count, printable
from evalctl.pytest_plugin.declaration import error_text
from evalctl.reports.terminal.reading import trial as terminal
from evalctl.reports.terminal.screen import Screen, mark
from evalctl.reports.wording.run_words import headline
from evalctl.reports.wording.trial_words import show_command
from evalctl.runs.directory import RunDir
from evalctl.runs.results import Results
from evalctl.scores.cases import CaseResult, TrialResult
from evalctl.workflows.reading.explaining import ExplainedRun
from evalctl.workflows.reading.show import show_trial

_explained = lru_cache(maxsize=4)(ExplainedRun)


def ungraded_trials(case: CaseResult) -> list[TrialResult]:
    """Less those that were never started once the case had failed, as under `fail_fast`."""
    has_failed = case.passes < case.graded
    return [
        each for each in case.trials if each.outcome == "skipped" and (each.has_started or not has_failed)
    ]


def case_text(run: RunDir, case: CaseResult) -> str:
    """How the case went, and the first trial that went so."""
    if trials := ungraded_trials(case):
        what, why = "could not be graded", trials[0].error.message if trials[0].error else "it never started"
    else:
        trials, what, why = [each for each in case.trials if each.outcome == "failed"], "failed", case.why
    lead = f"{len(trials)} of {count(len(case.trials), 'trial')} {what}" + (f": {why}" if why else "")
    return f"{printable(lead)}\n\n{trial_text(run, case.id, trials[0].trial if trials else 0)}"


def trial_text(run: RunDir, case: str, trial: int) -> str:
    """The trial as `evalctl show` prints it."""
    text = io.StringIO()
    try:
        shown = show_trial(run, case, trial, None, Paging(MAX_LIMIT), _explained(run))
    except EvalctlError as error:
        return error_text(error)
    terminal.show_trial(Screen(text, color=False), shown.data)
    return f"{text.getvalue()}\n{printable(show_command(str(run.path), case, trial))}"


def gates_text(results: Results) -> str:
    gates = [f"  {mark(gate.verdict)[0]} {gate.name}: {gate.detail}" for gate in results.gates]
    return "\n".join(map(printable, [headline(results), *gates]))
