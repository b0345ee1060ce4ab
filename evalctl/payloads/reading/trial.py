"""The data of `show`, and the coverage of rules that the HTML report shows."""

from typing import Literal

from msgspec import Struct

from evalctl.scores.aggregation import InvariantCount
from evalctl.scores.trial import Status
from evalctl.suites.results.explanation import CallPair
from evalctl.suites.results.row_change import RowChange
from evalctl.suites.results.trial_view import ChangedPath, EventRow, TrialFacts

LineKind = Literal["file", "hunk", "added", "removed", "context"]


class RuleCoverage(InvariantCount, frozen=True, kw_only=True):
    """An invariant's counts, with its description."""

    description: str = ""


class NumberedLine(Struct, frozen=True, omit_defaults=True):
    """One line of a trial's patch, output or task.

    `number` counts from 1. Only the lines of a patch have a `kind`.
    """

    number: int
    text: str
    kind: LineKind | None = None


class ShowTotals(Struct, frozen=True, kw_only=True):
    """The whole length of each list. `show --list` pages them."""

    events: int
    patch: int
    output: int
    stderr: int
    task: int
    changes: int
    calls: int


class ShowData(TrialFacts, frozen=True, kw_only=True):
    """The answer of `show`: one trial.

    `listed` is the list that is paged, and the others are cut short. `k` is how many trials the case has.
    `--list changes` pages `changes` in a domain, and `changed_paths` in a workspace suite.
    The `status` of a trial that is not finished is `pending`.
    `calls` are the reference's beside the agent's, and are empty for a case that has no reference.
    """

    status: Literal[Status, "pending"]  # type: ignore[assignment]
    run_id: str
    k: int
    description: str
    listed: str
    totals: ShowTotals
    events: tuple[EventRow, ...]
    patch: tuple[NumberedLine, ...]
    output: tuple[NumberedLine, ...]
    stderr: tuple[NumberedLine, ...]
    task: tuple[NumberedLine, ...]
    changes: tuple[RowChange, ...]
    changed_paths: tuple[ChangedPath, ...]
    calls: tuple[CallPair, ...]
