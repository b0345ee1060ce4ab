"""What `import trajectories` needs of a kind of suite."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from evalctl.contract.errors import Notice
from evalctl.runs.execution.assembly import TrialSource

# In an imported run, what the replay found. A repeated import reads it, and replays nothing.
TALLY = "recording.json"


class RecordedTrials(Struct, frozen=True, kw_only=True):
    """The trials in a file that was recorded elsewhere, checked and ready to be graded.

    `hashes` has one for each record, by case and trial. `source` takes the id of the run to fill.
    """

    hashes: Mapping[tuple[str, int], str]
    source: Callable[[str], TrialSource]
    notices: Sequence[Notice]
