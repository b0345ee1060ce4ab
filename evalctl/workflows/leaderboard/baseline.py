"""What `--baseline latest` means to a board: one run for all its agents, which no board made."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import structs

from evalctl.contract.errors import EvalctlError
from evalctl.runs.directory import RUNS_ROOT, newest_first
from evalctl.runs.results import baseline_snapshot
from evalctl.scores.cases import Case
from evalctl.scores.comparison import Baseline
from evalctl.suites.definition import Definition
from evalctl.suites.options import RunOptions
from evalctl.workflows.running.gating.latest_baseline import latest_baseline
from evalctl.workflows.running.record import new_record


def latest_before_board(definition: Definition, source: str, cases: Sequence[Case], prefix: str) -> Baseline:
    """The id of each row's run starts with `prefix`. A row as the baseline would be compared with itself."""
    later = structs.replace(new_record(definition, source, cases, RunOptions()), run_id="")
    try:
        return baseline_snapshot(latest_baseline(later, RUNS_ROOT, "--baseline", but=_made_by_boards(prefix)))
    except EvalctlError as error:
        raise error.amend(hint=f"The rows of a leaderboard do not count. {error.hint}") from None


def _made_by_boards(prefix: str) -> set[str]:
    """The ids of the rows, and of their copies, regrades and replays."""
    ids = set()
    for run in reversed(newest_first()):
        with suppress(EvalctlError, OSError):  # A damaged run is no baseline in any case.
            origins = filter(None, (run.record.run_id, run.record.regraded_from, run.record.replayed_from))
            if any(id.startswith(prefix) or id in ids for id in origins):
                ids.add(run.id)
    return ids
