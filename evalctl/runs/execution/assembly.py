"""A run whose trials already exist elsewhere, and need only be graded.

It is built whole before it gets its name. A refusal then leaves nothing, and no crash can leave a run
whose resume would pay again for trials that have been played.
"""

from collections.abc import Callable
from typing import Protocol

from msgspec import structs

from evalctl.files.store import write_json
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.engine import FinishedRun, is_taken, require_same_identity, stored_results
from evalctl.runs.execution.finish import finish_run
from evalctl.runs.lifecycle import create_run
from evalctl.runs.record import RunRecord
from evalctl.runs.reservation import DEFAULT_TTL_SECONDS, Reservation
from evalctl.runs.results import Results
from evalctl.scores.cases import Case


class TrialSource(Protocol):
    """Where the existing trials of a new run come from: another run, or a file of conversations."""

    def load(self) -> None:
        """Import the suite's code."""

    def fill(self, new_run: RunDir) -> None:
        """Write the snapshot, and each trial with its marker. A trial that is left out is not graded."""

    def noop_passes(self, case: Case) -> bool | None: ...


def build_run(
    run: RunDir, record: RunRecord, source: TrialSource, write_reports: Callable[[RunDir, Results], None]
) -> FinishedRun:
    """A run that is there already is judged again under the gates of `record`."""

    def finish(final: RunRecord) -> Results:
        return finish_run(run, final, source.noop_passes, write_reports, "skipped_trials")

    if not is_taken(run) and (
        created := create_run(run.path.parent, record, source.fill, DEFAULT_TTL_SECONDS)
    ):
        with created:
            return FinishedRun(run=run, results=finish(record))
    require_same_identity(run, record)
    if results := stored_results(run, record):
        return FinishedRun(run=run, results=results, reused=True)
    with Reservation(run, record.run_id, DEFAULT_TTL_SECONDS):
        source.load()
        record = structs.replace(run.record, gates=record.gates, baseline=record.baseline)
        write_json(run.record_file, record, durable=True)
        return FinishedRun(run=run, results=finish(record), reused=True)
