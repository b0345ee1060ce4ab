"""How often each of a domain's invariants was in play. No code runs."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, structs

from evalctl.contract.errors import EvalctlError
from evalctl.domain.load import DOMAIN_FILES
from evalctl.files.suite_files import SuiteFiles
from evalctl.files.yaml_reader import parse_yaml
from evalctl.payloads.trial import RuleCoverage
from evalctl.runs.directory import RunDir
from evalctl.runs.results import Results


class _Declared(Struct, frozen=True):
    id: str
    description: str = ""
    soft: bool = False


def rule_coverage(run: RunDir | None, results: Results) -> list[RuleCoverage]:
    """The most broken first, then those never in play, which only the run's snapshot can name."""
    declared = _declared(run.snapshot) if run and results.suite.kind == "domain" else []
    rules = {
        rule.id: RuleCoverage(id=rule.id, description=rule.description, soft=rule.soft, applied=0, broken=0)
        for rule in declared
    }
    for counted in results.invariants:
        description = rules[counted.id].description if counted.id in rules else ""
        rules[counted.id] = RuleCoverage(description=description, **structs.asdict(counted))
    return sorted(rules.values(), key=lambda rule: (-rule.broken, rule.applied > 0))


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
