"""The cheapest command that shows whether a fix worked."""

from collections.abc import Sequence

from evalctl.contract.commands import Command, command_line, flag_words, path_word
from evalctl.runs.directory import RunDir
from evalctl.runs.ledger import Ledger
from evalctl.runs.names import is_safe_id
from evalctl.suites.definition import Definition
from evalctl.suites.options import ACKNOWLEDGE_FLAG, RunOptions, is_acknowledged
from evalctl.suites.results.diagnosis import Diagnosis
from evalctl.workflows import offers

MAX_TASKS = 50


def confirmation(
    run: RunDir, definition: Definition, diagnosis: Diagnosis, cases: Sequence[str], case_count: int
) -> Command:
    if run.record.probe:
        offer = offers.add_findings_command(run, RunOptions())
    elif diagnosis.remedy == "regrade":
        offer = _regrade(run)
    elif diagnosis.remedy == "judge":
        offer = offers.judge_command(run, run.record)
    elif diagnosis.remedy == "resume" and (
        run.record.retries_skipped or diagnosis.rule in ("never_started", "runner_outage")
    ):
        offer = offers.resume_command(run, run.record, RunOptions(), Ledger(run.ledger, None).cost_usd)
    elif run.record.traces:
        offer = offers.task_command(run, cases[0])
    else:
        offer = _rerun(run, definition, cases, case_count)
    return Command(offer.command, f"{diagnosis.fix} {offer.rationale}".strip())


def _regrade(run: RunDir) -> Command:
    rationale = "Then grade the stored trials again, which calls no agent."
    if run.record.suite.runs_code and not (run.record.fits_sandbox or is_acknowledged(False)):
        rationale += f" If that would run the suite's code and you trust it, add {ACKNOWLEDGE_FLAG}."
    return Command(command_line("regrade", run.reference, "--json"), rationale)


def _rerun(run: RunDir, definition: Definition, cases: Sequence[str], case_count: int) -> Command:
    record, execution = run.record, run.record.execution
    which = "this case" if case_count == 1 else "these cases"
    if case_count > len(cases):
        which = f"the first {len(cases)} of these {case_count:,} cases"
    if record.served:
        words = ["serve", path_word(record.suite.source), *flag_words("--task", cases[0])]
        rationale = "Then hold the conversation again" + ("." if case_count == 1 else ", for each case.")
        return offers.with_participants(words, rationale, record.judged_by(None), RunOptions())
    if record.recorded:  # It has no agent to name, and `run` without one would pay for the default model.
        words = [*offers.import_words(record), *_tasks(cases, definition)]
        rationale = f"Then import {which} again, recorded anew if the fix changes what is said or done."
        return offers.with_participants(words, rationale, record.judged_by(None), RunOptions())
    words = ["run", path_word(record.suite.source), *_tasks(cases, definition), "-k", str(record.trials)]
    if execution.timeout_seconds != definition.default_timeout:
        words += ["--timeout", f"{execution.timeout_seconds:.0f}"]
    return offers.with_participants(words, f"Then run {which} again.", record, RunOptions())


def _tasks(cases: Sequence[str], definition: Definition) -> list[str]:
    """An id that a list with commas would garble gets a flag of its own."""
    joined = ",".join(cases)
    if all(map(is_safe_id, cases)) and not any(case.id == joined for case in definition.cases):
        return ["--tasks", joined]
    return [word for case in cases for word in flag_words("--tasks", case)]
