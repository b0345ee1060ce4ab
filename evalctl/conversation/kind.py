"""Domains as a kind of suite."""

from pathlib import Path
from typing import TYPE_CHECKING

from evalctl.conversation.options import DomainOptions
from evalctl.suites.kind import Kind

if TYPE_CHECKING:
    from evalctl.runs.directory import RunDir
    from evalctl.runs.record import RunRecord
    from evalctl.suites.definition import Definition
    from evalctl.suites.leaderboard import LeaderboardRules
    from evalctl.suites.results.trial_view import DeclaredRule, Explainer, TrialView


class DomainKind(Kind):
    """Simulated conversations between a caller and an agent, against a mock of a business."""

    name = "domain"
    marker_files = ("domain.yaml", "sandtable.yaml")
    options = DomainOptions
    writes_html = True

    def open_suite(self, directory: Path, *, is_snapshot: bool) -> "Definition":
        from evalctl.conversation.definition import DomainDefinition
        from evalctl.domain.load import load_domain

        return DomainDefinition(load_domain(directory, is_snapshot=is_snapshot))

    def with_artifacts(self, view: "TrialView", folder: Path) -> "TrialView":
        from evalctl.conversation.trial_view import with_conversation

        return with_conversation(view, folder)

    def open_explainer(self, run: "RunDir") -> "Explainer":
        from evalctl.conversation.explaining.explainer import DomainExplainer

        return DomainExplainer(run)

    def leaderboard_rules(self) -> "LeaderboardRules":
        from evalctl.conversation.leaderboard import DomainLeaderboard

        return DomainLeaderboard()

    def main_list(self, view: "TrialView") -> str:
        return "events"

    def declared_rules(self, snapshot: Path) -> "list[DeclaredRule]":
        from evalctl.conversation.trial_view import declared_invariants

        return declared_invariants(snapshot)

    def covers_suite(self, record: "RunRecord", snapshot: Path) -> bool:
        from evalctl.conversation.suite_hash import suite_hash

        return suite_hash(record.cases) == record.suite.hash


KIND = DomainKind()
