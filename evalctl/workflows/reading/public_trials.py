"""The stored trials of a case, as the public `Trial` that a Python check is given. No suite's code runs."""

from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NoReturn

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.conversation.trials.transcript import TRANSCRIPT, Transcript, Unknown
from evalctl.domain.load import Domain, is_domain, load_domain
from evalctl.domain.python_checks.findings import trial_of
from evalctl.domain.python_checks.view import Trial
from evalctl.runs.directory import RunDir, corrupt
from evalctl.suites.results.trial_view import REDO_HINT, read_artifact
from evalctl.workflows.reading.trial_view import read_trial, trial_folder


def read_public_trials(run: RunDir, case: str) -> tuple[Trial, ...]:
    """Every trial or an error, since a test that got fewer would pass on those that it never saw."""
    record = run.record
    if record.traces or (run.snapshot.is_dir() and not is_domain(run.snapshot)):
        what = "imported traces" if record.traces else f"a {record.suite.kind} suite"
        hint = f"Its trials' files are in {run.cases}, and `evalctl show` prints one."
        raise bad_value("run", f'"{run.id}" is of {what}, and only a domain\'s trials have a world.', hint)
    return tuple(_trial(run, case, number) for number in range(record.trials))


def _trial(run: RunDir, case: str, number: int) -> Trial:
    view = read_trial(run, case, number)  # It refuses a trial that was changed after grading.
    transcript = read_artifact(trial_folder(run, case, number) / TRANSCRIPT, Transcript)
    if transcript is None:
        cause = f" {view.error.message}" if view.error else ""
        message = f'Trial {number} of "{case}" in run "{run.id}" was never played to an end.{cause}'
        raise EvalctlError(Code.RUN_IN_FLIGHT, message, REDO_HINT)
    domain = _snapshot(run.snapshot.absolute(), run.record.nonce, run.record.suite.hash)
    episode = domain.start(domain.task(case), transcript.now)
    episode.restore(transcript.events, transcript.changes)
    trial = trial_of(episode, cut_short=transcript.error is not None)
    if transcript.unknown and transcript.unknown.what == "words":
        return replace(trial, _read_messages=partial(_refuse_messages, transcript.unknown))
    return trial


@lru_cache(maxsize=4)
def _snapshot(folder: Path, *identity: object) -> Domain:
    """`identity` tells apart two runs that were at one path in turn."""
    try:
        return load_domain(folder, is_snapshot=True)
    except EvalctlError as error:
        raise corrupt(folder, error.message.rstrip("."), "Restore it, or start a new run.") from None


def _refuse_messages(unknown: Unknown) -> NoReturn:
    """An empty list would pass every assertion that something was not said."""
    message = f"What was said in this trial is not known. {unknown.why}"
    raise EvalctlError(Code.CASE_INVALID, message, "Read its calls and its world instead.")
