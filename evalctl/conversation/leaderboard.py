"""A leaderboard of agents on a domain: one caller for all, and for each row the options that it can use."""

from collections.abc import Sequence

from evalctl.contract.errors import bad_value
from evalctl.conversation.choice import DEFAULT_MODEL, default_caller, is_url, judge_spec
from evalctl.conversation.options import DomainOptions
from evalctl.models.choice import family_of, fields_used, require_all_used
from evalctl.models.options import ProviderOptions
from evalctl.runs.results import Results
from evalctl.suites.leaderboard import LeaderboardRules, RowValues
from evalctl.suites.option import declared
from evalctl.suites.options import RunOptions


class DomainLeaderboard(LeaderboardRules):
    """The leaderboard's rules for a domain."""

    agent_option, idle_agent = "agent", "noop"

    def is_idle(self, row: RowValues) -> bool:
        return row.get("agent") == self.idle_agent

    def shared_options(self, options: RunOptions, rows: Sequence[RowValues]) -> RunOptions:
        """The caller is scripted by default only if it would be for every agent."""
        given, agents = options.group(DomainOptions), [row["agent"] for row in rows]
        defaults = set(map(default_caller, agents))
        user = given.user or (defaults.pop() if len(defaults) == 1 else DEFAULT_MODEL)
        require_all_used(given, [*agents, judge_spec(given.judge)], given.fields_used_by_caller(user))
        if given.max_tokens and not any(map(family_of, agents)):
            raise bad_value("--max-tokens", "no row's agent is a model.", "Remove --max-tokens.")
        if given.agent_headers and not any(map(is_url, agents)):
            raise bad_value("--agent-header", "no row's agent is a URL.", "Remove --agent-header.")
        return options.updated(user=user)

    def row_options(self, options: RunOptions, *, does_nothing: bool) -> RunOptions:
        given = options.group(DomainOptions)
        user = "silent" if does_nothing else given.user
        specs = (given.agent, judge_spec(given.judge))
        used = {field for spec in specs for field in fields_used(spec, given.provider)}
        used.update(given.fields_used_by_caller(user))
        return options.updated(
            user=user,
            user_base_url=None if does_nothing else given.user_base_url,
            max_tokens=given.max_tokens if family_of(given.agent) else None,
            agent_headers=given.agent_headers if is_url(given.agent) else (),
            **{field: None for field in declared(ProviderOptions) if field not in used},
        )

    def violations(self, results: Results) -> int:
        rules = {mode.check for mode in results.failure_modes if mode.scorer == "invariant"}
        return sum(not rules.isdisjoint(trial.failed) for case in results.cases for trial in case.trials)
