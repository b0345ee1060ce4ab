"""`import traces`: conversations that have no task, graded by a suite's rules into a new run."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.commands import Command
from evalctl.contract.errors import EvalctlError, Notice, bad_value
from evalctl.files.text import unusable
from evalctl.payloads.running.judging import JudgePlan
from evalctl.runs.directory import RUNS_ROOT, RunDir
from evalctl.runs.execution.assembly import build_run
from evalctl.runs.execution.engine import is_taken, require_same_identity
from evalctl.runs.execution.trial_queue import ProgressListener
from evalctl.runs.names import derived_id, slug
from evalctl.runs.record import JUDGE, Participant, RunRecord, TraceImport
from evalctl.runs.results import Results
from evalctl.scores.usage import Usage
from evalctl.suites.definition import RecordedTraces, require_acknowledgment, suite_notices
from evalctl.suites.options import RunOptions
from evalctl.workflows import offers
from evalctl.workflows.opening import locate, open_suite
from evalctl.workflows.running import publish
from evalctl.workflows.running.from_trials.grading import grade_into_run
from evalctl.workflows.running.gating.baseline import record_for_repeat
from evalctl.workflows.running.record import new_record, with_run_id
from evalctl.workflows.running.run import ReportedRun

_CAN_SKIP = "Correct each record, or add --skip-unreadable to count such conversations as undecided."
_CANNOT_SKIP = "Correct or remove each record. It cannot be skipped, since other conversations may be in it."
_UNJUDGED = (
    "The suite has `judged` criteria, and no judge is named. `evalctl judge RUN` grades them afterwards."
)


class PreparedImport(Struct, frozen=True):
    """Traces that have been read, and the record of their run. Nothing has been written."""

    traces: RecordedTraces
    record: RunRecord
    options: RunOptions
    notices: Sequence[Notice]


@contextmanager
def reading_traces(suite: str, origin: TraceImport, options: RunOptions) -> Iterator[PreparedImport]:
    with TemporaryFile() as spool:
        whole = open_suite(locate(suite))
        try:
            traces = whole.recorded_traces(origin, spool)
        except EvalctlError as error:
            if error.problems and all(problem.line for problem in error.problems):
                error.amend(hint=_CANNOT_SKIP if origin.skip_unreadable else _CAN_SKIP)
            raise
        if traces is None:
            raise bad_value(
                "SUITE", f'"{suite}" is a {whole.kind} suite, and has no conversations.', "Name a domain."
            )
        definition = traces.definition
        if not definition.cases:
            raise unusable(origin.files[0], "The file holds no conversations, so there is nothing to grade.")
        notices = [*suite_notices(definition), *require_acknowledgment(definition, options)]
        sides = {
            "agent": Participant(spec=f"recorded:{traces.digest}"),
            "caller": Participant(spec="recorded"),
        }
        record = structs.replace(new_record(definition, suite, definition.cases, options), participants=sides)
        default = derived_id(slug(definition.name), "traces", [record.identity(), record.provisional])
        record = with_run_id(record, options.run_id or default, options)
        record = record_for_repeat(RunDir(RUNS_ROOT / record.run_id), record)
        yield PreparedImport(traces, record, options, notices)


def import_traces(prepared: PreparedImport) -> ReportedRun:
    record = prepared.record
    reported = grade_into_run(
        prepared.traces.source, record, prepared.options, prepared.notices, holds="these conversations"
    )
    lacks_judge = reported.results.judged and JUDGE not in reported.results.participants
    return structs.replace(
        reported,
        notices=[*([Notice(Code.JUDGED_NOT_GRADED, _UNJUDGED)] if lacks_judge else []), *reported.notices],
        commands=[*reported.commands, *_next_steps(reported)],
    )


def import_and_judge(
    prepared: PreparedImport, listener: ProgressListener | None, again: str
) -> tuple[ReportedRun, Usage]:
    """The judged run, and what this command spent. `again` is this command."""
    from evalctl.workflows.judging.judge import judge_run
    from evalctl.workflows.judging.prepare import prepare_judging

    publish.require_writable(prepared.options)
    run = _unjudged_run(prepared, RUNS_ROOT, partial(publish.write_reports, options=prepared.options))
    judging = prepare_judging(run, _judge_options(prepared), will_run=True)
    judging = structs.replace(judging, record=structs.replace(judging.record, gates=prepared.record.gates))
    done = judge_run(judging, listener, again, only_reads=False)
    notices = {notice.message: notice for notice in (*prepared.notices, *done.reported.notices)}
    commands = [*done.reported.commands, *_next_steps(done.reported)]
    return structs.replace(done.reported, notices=list(notices.values()), commands=commands), done.spent


def plan_judging(prepared: PreparedImport) -> JudgePlan:
    """A plan is made from stored trials, so those of a run that is not there yet go into a scratch folder."""
    from evalctl.workflows.judging.prepare import planned_judging, prepare_judging

    with TemporaryDirectory() as scratch:
        run = RunDir(RUNS_ROOT / prepared.record.run_id)
        if is_taken(run):
            require_same_identity(run, prepared.record)
        else:
            run = _unjudged_run(prepared, Path(scratch), lambda run, results: None)
        return planned_judging(prepare_judging(run, _judge_options(prepared), will_run=False))


def _unjudged_run(
    prepared: PreparedImport, root: Path, write_reports: Callable[[RunDir, Results], None]
) -> RunDir:
    """A judge that cannot be used is refused first."""
    record, path = prepared.record, root / prepared.record.run_id
    prepared.traces.definition.judge(prepared.options, record, record.cases, will_run=False)
    with redirect_stdout(sys.stderr):
        build_run(RunDir(path), record, prepared.traces.source, write_reports)
    return RunDir(path)


def _judge_options(prepared: PreparedImport) -> RunOptions:
    """The id is the imported run's, and so not that of any regrade which another judge needs."""
    return RunOptions.from_values({k: v for k, v in prepared.options.values().items() if k != "run_id"})


def _next_steps(reported: ReportedRun) -> list[Command]:
    failed = (case.id for case in reported.results.cases if case.verdict == "failed")
    first = next(failed, None)
    return [] if first is None else [offers.task_command(reported.run, first)]
