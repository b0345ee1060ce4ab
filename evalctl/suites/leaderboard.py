"""What a leaderboard needs of a kind of suite."""

from collections.abc import Mapping, Sequence

from evalctl.runs.directory import RunDir
from evalctl.runs.results import Results
from evalctl.scores.aggregation import Latency
from evalctl.suites.options import RunOptions

# What one row of the models file sets, by the fields of those options.
RowValues = Mapping[str, str]


class LeaderboardRules:
    """How a board's rows become runs of one kind of suite, and the figures that depend on the kind."""

    # The option that names a row's agent, and its value for an agent that does nothing.
    agent_option: str
    idle_agent: str

    def names_agent(self, row: RowValues) -> bool:
        return bool(row.get(self.agent_option, "").strip())

    def is_idle(self, row: RowValues) -> bool:
        """Whether this row of the file stands for the do-nothing row, which is otherwise added."""
        return False

    def shared_options(self, options: RunOptions, rows: Sequence[RowValues]) -> RunOptions:
        """Settle what all rows have in common, and refuse an option that no row has a use for."""
        return options

    def row_options(self, options: RunOptions, *, does_nothing: bool) -> RunOptions:
        """Drop the shared options that this row's run would refuse."""
        return options

    def violations(self, results: Results) -> int | None:
        """The trials that broke a hard rule. None if the kind has no such rules."""
        return None

    def latency(self, run: RunDir, results: Results) -> Latency | None:
        return results.latency
