"""What one call of `evalctl.cases` asks for. Reading it runs no code and writes nothing."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.contract.suggest import unknown
from evalctl.suites.option import StrPath
from evalctl.suites.options import RunOptions
from evalctl.workflows.api import typed_errors
from evalctl.workflows.keywords import KEYWORDS, read_keywords
from evalctl.workflows.opening import locate, open_suite
from evalctl.workflows.running.gating.gates import gate_rules
from evalctl.workflows.selection import select_cases

# The plugin's fixture, which every test of `cases` is parametrized on.
FIXTURE = "evalctl_case"

_PROBLEMS_SHOWN = 20


class Declaration:
    """A suite's cases, with the options of the run that plays them.

    Relative paths start from `directory`, even if a fixture has changed to another by the time of the run.
    """

    def __init__(self, suite: StrPath, keywords: Mapping[str, Any]) -> None:
        for name in keywords.keys() - KEYWORDS.keys():
            raise unknown(Code.CASE_INVALID, f'evalctl.cases has no keyword "{name}".', name, KEYWORDS)
        self.directory = Path.cwd()
        self.options = options = read_keywords({"suite": suite or "", **keywords})
        with typed_errors():
            definition = open_suite(locate(str(options.suite)))
        self.name = definition.name
        self.cases = select_cases(definition, options.tasks, options.tags)
        self.gates = gate_rules(options, self.cases, has_baseline=options.baseline is not None)

    @property
    def has_gates(self) -> bool:
        return self.gates.fail_on_fail or self.gates.depend_on_scores(self.cases)

    def options_for(self, ids: Collection[str]) -> RunOptions:
        """The options of a run of just these cases, without the floors that none of them is under."""
        if len(ids) == len(self.cases):
            return self.options
        tags = {tag for case in self.cases if case.id in ids for tag in case.tags}
        floors = tuple((tag, least) for tag, least in self.options.floors if tag in tags)
        return self.options.updated(tasks=tuple(sorted(ids)), floors=floors)


class Subject(NamedTuple):
    """What one test is about: a case of a declaration, or with no `case` its gates."""

    declaration: Declaration
    case: str | None


def error_text(error: EvalctlError) -> str:
    problems = error.problems[1:_PROBLEMS_SHOWN]  # The message holds the first.
    return "\n".join([f"{error.code}: {error.message}", *map(str, problems), error.hint])
