"""`import trajectories`: conversations that were recorded elsewhere, graded into a new run."""

from collections.abc import Iterator
from itertools import islice

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice, bad_value
from evalctl.contract.words import count
from evalctl.files.hashing import short_hash
from evalctl.files.store import UNREADABLE, read_json
from evalctl.payloads.imports import RecordingTally
from evalctl.runs.directory import RunDir, corrupt
from evalctl.runs.names import derived_id, slug
from evalctl.runs.progress import all_trials
from evalctl.runs.record import Participant, Recorded, RunRecord
from evalctl.scores.cases import Case
from evalctl.suites.definition import Definition, require_acknowledgment, suite_notices
from evalctl.suites.options import RunOptions
from evalctl.suites.recorded import TALLY, RecordedTrials
from evalctl.workflows.opening import locate, open_suite
from evalctl.workflows.running.from_trials.grading import grade_into_run
from evalctl.workflows.running.record import new_record, with_run_id
from evalctl.workflows.running.run import ReportedRun
from evalctl.workflows.selection import select_cases

_NAMED = 5


def import_trajectories(suite: str, file: str, options: RunOptions) -> tuple[ReportedRun, RecordingTally]:
    definition = open_suite(locate(suite))
    cases = tuple(sorted(select_cases(definition, options.tasks, options.tags), key=lambda case: case.id))
    recorded = definition.recorded_trials(file, cases)
    if recorded is None:
        cause = f'"{suite}" is a {definition.kind} suite, and has no conversations.'
        raise bad_value("SUITE", cause, "Name a domain.")
    notices = [*suite_notices(definition), *recorded.notices]
    notices += require_acknowledgment(definition, options)
    record = _record(definition, suite, file, cases, recorded, options)
    reported = grade_into_run(
        recorded.source(record.run_id), record, options, notices, holds="these conversations"
    )
    tally = _tally(reported.run)
    return structs.replace(
        reported, notices=[*_notices(tally, record, file, recorded), *reported.notices]
    ), tally


def _record(
    definition: Definition,
    suite: str,
    file: str,
    cases: tuple[Case, ...],
    recorded: RecordedTrials,
    options: RunOptions,
) -> RunRecord:
    selected = {case.id for case in cases}
    hashes = sorted((*key, digest) for key, digest in recorded.hashes.items() if key[0] in selected)
    if not hashes:
        message = f"{file} has no record of any selected case."
        raise EvalctlError(Code.CASE_INVALID, message, "Select cases that it holds.")
    record = structs.replace(
        new_record(definition, suite, cases, options),
        trials=1 + max(trial for _, trial, _ in hashes),
        participants={
            "agent": Participant(spec=f"recorded:{short_hash(hashes)}"),
            "caller": Participant(spec="recorded"),
        },
        recorded=Recorded(file=file, tasks=options.tasks, tags=options.tags),
    )
    default = derived_id(slug(definition.name), "import", [record.identity(), record.provisional])
    return with_run_id(record, options.run_id or default, options)


def _tally(run: RunDir) -> RecordingTally:
    try:
        return read_json(run.path / TALLY, RecordingTally)
    except UNREADABLE as error:
        raise corrupt(run.path / TALLY, error, "Import the file again, with another --run-id.") from None


def _notices(
    tally: RecordingTally, record: RunRecord, file: str, recorded: RecordedTrials
) -> Iterator[Notice]:
    if differing := sum(tally.differing.values()):
        worst = sorted(tally.differing.items(), key=lambda each: (-each[1], each[0]))[:_NAMED]
        message = (
            f"{differing:,} of {count(tally.compared, 'recorded result')} differ from the replay "
            f"({', '.join(f'{tool}: {number:,}' for tool, number in worst)}). The grades rest on the replay."
        )
        yield Notice(Code.RECORDING_DIFFERS, message, {"differing": differing, "compared": tally.compared})
    if tally.missing_trials:
        wanted = ((case.id, trial) for case, trial in all_trials(record.cases, record.trials))
        absent = islice((key for key in wanted if key not in recorded.hashes), _NAMED)
        message = (
            f"{file} lacks {count(tally.missing_trials, 'trial')}, such as "
            f"{', '.join(f'{case}#{trial}' for case, trial in absent)}. Trials count from 0. "
            "Add the records, or select the recorded cases with --tasks or --tag."
        )
        yield Notice(Code.RECORDING_PARTIAL, message, {"missing_trials": tally.missing_trials})
