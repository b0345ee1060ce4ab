"""Finds a suite, and opens it as whatever kind it is."""

import os
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.contract.suggest import unknown
from evalctl.contract.words import count
from evalctl.examples import EXAMPLES, EXAMPLES_ROOT
from evalctl.payloads.authoring import PendingItem
from evalctl.payloads.plan import ModelUse
from evalctl.runs.record import Conventions, Participant, RunRecord, SuiteIdentity
from evalctl.runs.suite import Graded, Suite
from evalctl.scores.cases import Case
from evalctl.scores.usage import Spend
from evalctl.workflows.options import ACKNOWLEDGE_FLAG, ACKNOWLEDGE_VARIABLE, RunOptions, is_acknowledged

if TYPE_CHECKING:
    from evalctl.domain.audit.result import Findings
    from evalctl.domain.lint_result import LintResult
    from evalctl.runs.regrade import Regrader

SUITES_ROOT = Path("evals/suites")

# The file that marks each kind of suite, and the module whose `open_suite` reads it.
_KINDS = {
    "domain.yaml": "evalctl.workflows.domain_kind",
    "sandtable.yaml": "evalctl.workflows.domain_kind",
    "suite.json": "evalctl.workflows.workspace_kind",
}


class Cast(Struct, frozen=True, kw_only=True):
    """A suite with whoever is to attempt it.

    `queue` and `provenance` go into the run's record, and `meta` into the envelope's. `refusal` is why the
    run could not start here: `run` raises it, and `plan` shows it. `priced` adds a call's cost.
    `code_files` lists the agent's own code, which is not in the suite's snapshot.
    """

    suite: Suite
    participants: dict[str, Participant]
    notices: Sequence[Notice] = ()
    models: tuple[ModelUse, ...] = ()
    prices_date: str | None = None
    priced: Callable[[Spend], Spend] | None = None
    queue: dict[str, Any] | None = None
    provenance: dict[str, Any] | None = None
    meta: dict[str, Any] = {}
    refusal: EvalctlError | None = None
    code_files: Callable[[], Iterable[Path]] = tuple
    plan_fields: Callable[[Case], dict[str, Any]] | None = None


class Definition(Protocol):
    """A valid suite as its files define it. `cases` keep the files' order."""

    kind: str
    name: str
    directory: Path
    hash: str
    cases: tuple[Case, ...]
    pending: tuple[PendingItem, ...]
    notices: tuple[Notice, ...]
    runs_code: bool
    prompts: str | None
    default_timeout: float
    conventions: Conventions

    def identity(self, cases: Sequence[Case]) -> SuiteIdentity:
        """The hashes that `run.json` and the manifest give for the suite and these cases."""

    def advice(self) -> list[Notice]:
        """Warnings for `validate` alone."""

    def inherit(self, options: RunOptions, stored: RunRecord, *, will_run: bool) -> RunOptions:
        """Fill in who took part in a stored run, as far as that is safe without the invoker's word."""

    def cast(self, options: RunOptions, cases: Sequence[Case], timeout: float) -> Cast:
        """Runs none of the suite's or the agent's code, and refuses cases that cannot be run."""

    def regrader(self, then: "Definition", stored: RunRecord) -> "Regrader":
        """`then` is the snapshot of the stored run, and so of the same kind."""

    def lint(self) -> "LintResult": ...

    def audit(self, cases: Sequence[Case]) -> "Findings":
        """Grades wrong agents that are derived from the cases' references or solutions."""


def locate(reference: str, flag: str | None = None) -> Path:
    """A suite's directory: by path, by name under `evals/suites/`, or a bundled `examples/<name>`."""
    path = Path(reference)
    if path.name in _KINDS and os.path.isfile(path):
        return path.parent
    for directory in (path, SUITES_ROOT / path):
        if marker_of(directory) is not None:
            return directory
    is_directory = os.path.isdir(path)
    if path.parent == Path("examples") and path.name in EXAMPLES and not is_directory:
        return EXAMPLES_ROOT / path.name
    known = [*suite_names(), *(f"examples/{name}" for name in EXAMPLES)]
    cause = f"holds none of {', '.join(_KINDS)}" if is_directory else "is neither a suite's path nor its name"
    message = f'{flag + ": " if flag else ""}"{reference}" {cause}.'
    error = unknown(Code.SUITE_NOT_FOUND, message, reference, known, flag=flag)
    if reference in EXAMPLES:
        error.amend(did_you_mean=f"examples/{reference}", hint=f'The bundled one is "examples/{reference}".')
    raise error


def suite_names() -> list[str]:
    return sorted(path.name for path in SUITES_ROOT.glob("*") if marker_of(path) is not None)


def open_suite(directory: Path, *, is_snapshot: bool = False) -> Definition:
    definition: Definition = _kind_of(directory).open_suite(directory, is_snapshot)
    return definition


def open_grader(snapshot: Path) -> Callable[[Case, Path], Graded | None]:
    """For a rescored report: grades a trial's folder by the snapshot's rules, and runs no code."""
    grader: Callable[[Case, Path], Graded | None] = _kind_of(snapshot).open_grader(snapshot)
    return grader


def suite_notices(definition: Definition) -> list[Notice]:
    if not definition.pending:
        return list(definition.notices)
    message = (
        f"Scores are provisional, with {count(len(definition.pending), 'item')} of the suite pending review."
    )
    return [*definition.notices, Notice(Code.REVIEW_PENDING, message)]


def require_acknowledgment(definition: Definition, by_flag: bool) -> list[Notice]:
    """Refuse to run a suite's own code unless the invoker has accepted that. Returns the standing warning."""
    if not definition.runs_code:
        return []
    risk = f'The suite "{definition.name}" runs its own code with your rights, and evalctl is not a sandbox.'
    if not is_acknowledged(by_flag):
        hint = f"Read that code, then add {ACKNOWLEDGE_FLAG} or set {ACKNOWLEDGE_VARIABLE}=1."
        raise EvalctlError(Code.UNACKNOWLEDGED, risk, hint)
    return [Notice(Code.UNSANDBOXED_RUNNER, risk)]


def marker_of(directory: Path) -> str | None:
    return next((name for name in _KINDS if os.path.isfile(directory / name)), None)


def _kind_of(directory: Path) -> ModuleType:
    marker = marker_of(directory)
    if marker is None:
        raise EvalctlError(Code.SUITE_NOT_FOUND, f"{directory} holds no suite.", "Restore its files.")
    return import_module(_KINDS[marker])
