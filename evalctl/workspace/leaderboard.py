"""A leaderboard of runners on a workspace suite."""

from evalctl.runs.directory import RunDir
from evalctl.runs.progress import all_trials
from evalctl.runs.results import Results
from evalctl.scores.aggregation import Latency, LatencyTally
from evalctl.suites.leaderboard import LeaderboardRules, RowValues
from evalctl.workspace.evidence import runner_milliseconds


class WorkspaceLeaderboard(LeaderboardRules):
    """The leaderboard's rules for a workspace suite, whose latency is that of a whole runner."""

    agent_option, idle_agent = "runner_argv", "true"

    def names_agent(self, row: RowValues) -> bool:
        """A row with an overlay alone is the suite's own runner under that."""
        return super().names_agent(row) or "runner" in row or ("overlay" in row and "runner_argv" not in row)

    def latency(self, run: RunDir, results: Results) -> Latency | None:
        times = LatencyTally()
        for case, trial in all_trials(run.record.cases, run.record.trials):
            if (milliseconds := runner_milliseconds(run.trial_folder(case.id, trial))) is not None:
                times.add(milliseconds)
        return times.latency()
