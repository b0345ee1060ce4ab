"""The data of `compare`."""

from msgspec import Struct

from evalctl.runs.results import IncompleteReason, RunOutcome
from evalctl.scores.comparison import Comparison
from evalctl.scores.gates import Gate
from evalctl.scores.totals import Scores
from evalctl.scores.usage import Usage


class CompareData(Struct, frozen=True, kw_only=True):
    """All but `baseline` is the newer run's, under the gates of this call. `baseline.cases` is paged."""

    run_id: str
    suite: str
    outcome: RunOutcome
    incomplete_reason: IncompleteReason | None
    gates: tuple[Gate, ...]
    scores: Scores
    usage: Usage
    provisional: bool
    baseline: Comparison
