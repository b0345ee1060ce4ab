"""How often each of a suite's rules was in play. No code runs."""

from msgspec import structs

from evalctl.payloads.reading.trial import RuleCoverage
from evalctl.runs.directory import RunDir
from evalctl.runs.results import Results
from evalctl.workflows.kinds import kind_named


def rule_coverage(run: RunDir | None, results: Results) -> list[RuleCoverage]:
    """The most broken first, then those never in play, which only the run's snapshot can name."""
    declared = kind_named(results.suite.kind).declared_rules(run.snapshot) if run else []
    rules = {
        rule.id: RuleCoverage(id=rule.id, description=rule.description, soft=rule.soft, applied=0, broken=0)
        for rule in declared
    }
    for counted in results.invariants:
        description = rules[counted.id].description if counted.id in rules else ""
        rules[counted.id] = RuleCoverage(description=description, **structs.asdict(counted))
    return sorted(rules.values(), key=lambda rule: (-rule.broken, rule.applied > 0))
