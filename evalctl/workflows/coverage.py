"""How often each of a domain's invariants was in play, from the stored grades. No code runs."""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from evalctl.contract.errors import EvalctlError
from evalctl.domain.load import DOMAIN_FILES
from evalctl.files.suite_files import SuiteFiles
from evalctl.files.yaml_reader import parse_yaml
from evalctl.payloads.trial import RuleCoverage
from evalctl.runs.directory import RunDir
from evalctl.runs.markers import read_marker
from evalctl.runs.results import Results
from evalctl.runs.survey import all_trials


class _Declared(Struct, frozen=True):
    id: str
    description: str = ""
    soft: bool = False


def rule_coverage(run: RunDir | None, results: Results) -> list[RuleCoverage]:
    """The most broken first, then those never in play. Results alone know only of soft rules."""
    if results.suite.kind != "domain":
        return []
    if run is None:
        return [
            RuleCoverage(id=r.id, soft=True, applied=r.applied, broken=r.broken) for r in results.soft_rules
        ]
    rules = {rule.id: rule for rule in _declared(run.snapshot)}
    applied, broken = Counter[str](), Counter[str]()
    for case, trial in all_trials(run.record.cases, run.record.trials):
        marker = read_marker(run.trial_folder(case.id, trial))
        for check in marker.grade.checks if marker else ():
            if check.scorer == "invariant":
                applied[check.name] += 1
                broken[check.name] += not check.ok
                if check.name not in rules:
                    rules[check.name] = _Declared(check.name, soft=not check.required)
    covered = (
        RuleCoverage(
            id=id, description=rule.description, soft=rule.soft, applied=applied[id], broken=broken[id]
        )
        for id, rule in rules.items()
    )
    return sorted(covered, key=lambda rule: (-rule.broken, rule.applied > 0))


def _declared(snapshot: Path) -> list[_Declared]:
    """Reads the invariants alone: loading the whole domain would validate every task again."""
    files = SuiteFiles(snapshot, is_snapshot=True)

    def read(name: str) -> Any:
        return parse_yaml(files.read_text(name), files.name(name)).value

    for name in DOMAIN_FILES:
        with suppress(EvalctlError, msgspec.ValidationError):
            listed = msgspec.convert(read(name), dict[str, Any]).get("invariants")
            return msgspec.convert(
                (read(listed) if isinstance(listed, str) else listed) or [], list[_Declared]
            )
    return []
