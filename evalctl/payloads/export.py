"""The data of `report --out`."""

from msgspec import Struct

from evalctl.runs.results import RunOutcome


class WrittenReport(Struct, frozen=True, kw_only=True):
    """`with_trials` is true for HTML that was made from a run's directory, and so can show its trials."""

    run_id: str
    outcome: RunOutcome
    report_hash: str
    format: str
    path: str
    bytes: int
    with_trials: bool
