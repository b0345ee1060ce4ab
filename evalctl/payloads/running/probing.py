"""The answers of `probe`."""

from typing import Literal

from msgspec import Struct

from evalctl.payloads.running.plan import PlannedCost
from evalctl.runs.record import Participant
from evalctl.suites.results.probe import ProbeCoverage, ProbeFinding, ProbeSummary

ProbeOutcome = Literal["nothing_found", "found", "incomplete"]


class AddedTask(Struct, frozen=True):
    """A finding that `--add` wrote into the suite, pending review."""

    id: str
    file: str


class ProbeData(Struct, frozen=True, kw_only=True):
    """The answer of `probe`. `findings` is paged, and `show RUN_ID ID` opens one.

    `failed_cases` are the first of the suite's own cases that the agent did not pass, and so were not varied.
    `stopped` is why the probe has to be resumed, and is null once it has ended. A finding makes the outcome
    `found` even so. `existing` says that it had ended before this call.
    """

    run_id: str
    run_dir: str
    report_html: str | None
    suite: str
    participants: dict[str, Participant]
    outcome: ProbeOutcome
    stopped: str | None
    existing: bool
    summary: ProbeSummary
    findings: tuple[ProbeFinding, ...]
    coverage: ProbeCoverage
    failed_cases: tuple[str, ...]
    cost_usd: float | None
    added: tuple[AddedTask, ...]


class ProbePlan(Struct, frozen=True, kw_only=True):
    """The answer of `probe --dry-run`. `trials` is the most that are still to be played."""

    dry_run: Literal[True]
    suite: str
    participants: dict[str, Participant]
    budget: int
    seed: int
    vary: tuple[str, ...]
    cases_selected: int
    cases_played: int
    trials: int
    cost: PlannedCost
