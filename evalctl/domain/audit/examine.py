"""Auditing a domain, task by task."""

from collections.abc import Collection, Iterator
from itertools import islice, zip_longest
from typing import Any

from msgspec import UNSET

from evalctl.contract.errors import Problem
from evalctl.domain.audit.audited_task import AuditedTask, ToolUsage
from evalctl.domain.audit.mutant import Mutant, MutantTrial, RowGap, failures, play, settles
from evalctl.domain.audit.mutators import MUTATORS
from evalctl.domain.audit.remedies import Remedies
from evalctl.domain.grading.grader import grade
from evalctl.domain.grading.reference import ReferenceRun, play_reference
from evalctl.domain.load import Domain
from evalctl.domain.spec.speech import NeverDisclose
from evalctl.domain.world.values import MISSING, differences
from evalctl.files.hashing import canonical_json
from evalctl.files.shape import Flaw
from evalctl.suites.audit_result import (
    MAX_MUTANTS,
    AuditResult,
    CaseAudit,
    MutantDifference,
    PlannedCall,
    RuleAudit,
    Survivor,
    case_warnings,
    mutant_id,
)

MAX_VARIANTS = 18
_CHANGES_LISTED = 10
_RIGHT_AGENTS_KEPT = 40


def audit(domain: Domain, ids: Collection[str]) -> AuditResult:
    """This runs the domain's Python tools. A task's mutants are the same whichever others are in `ids`."""
    reference_runs = [play_reference(domain.compiled, task) for task in domain.tasks]
    usage = ToolUsage(domain.compiled, (reference_run.episode for reference_run in reference_runs))
    cases, warnings, broken = [], list[Problem](), set[str]()
    for reference_run in reference_runs:
        task = reference_run.episode.task
        if task.id not in ids:
            continue
        if (reason := _why_unauditable(reference_run)) is not None:
            cases.append(CaseAudit(id=task.id, unaudited=reason))
            continue
        task_audit = _TaskAudit(AuditedTask(reference_run.episode, usage))
        cases.append(task_audit.outcome())
        warnings += (domain.problem(task, *flaw) for flaw in task_audit.warnings())
        broken |= task_audit.broken
    if len(cases) == len(domain.tasks):
        warnings += _untested(domain, broken)
    rules = tuple(RuleAudit(rule.id, rule.id in broken) for rule in domain.spec.invariants)
    return AuditResult(tuple(cases), rules, tuple(warnings))


def _why_unauditable(reference_run: ReferenceRun) -> str | None:
    if reference_run.episode.task.reference is None:
        return "It has no reference. Add one, or `reference: []` if a correct agent calls nothing."
    if reference_run.surprises:
        return next(iter(reference_run.surprises.values()))
    graded = grade(reference_run.episode)
    if graded.error is not None:
        return graded.error.message
    failed = failures(graded)
    return f"The reference fails {failed[0].name}: {failed[0].why}" if failed else None


def _untested(domain: Domain, broken: set[str]) -> Iterator[Problem]:
    for index, invariant in enumerate(domain.spec.invariants):
        if invariant.id not in broken:
            if isinstance(rule := invariant.rule, NeverDisclose):
                need = f"whose reference is shown a value of {rule.table}.{rule.field}"
            elif invariant.python is not None:
                need = f"in which one wrong call fails {invariant.python}"
            else:
                tools = " or ".join(invariant.tools)
                need = f"that calls or forbids {tools}, with rows or arguments that the rule rejects"
            message = f"No mutant broke {invariant.id}. Correct the rule, or add a task {need}."
            yield domain.source.problem(("invariants", index), message)


class _TaskAudit:
    """All the mutants of one task, played."""

    def __init__(self, audited: AuditedTask) -> None:
        self._audited, self._task = audited, audited.task
        self._accepted = [entry.id for entry in audited.task.accepted_mutants]
        self._tried = {canonical_json(audited.calls)}
        self._caught: list[str] = []
        self._surviving: dict[str, tuple[str, list[MutantTrial]]] = {}
        self._right: list[MutantTrial] = []
        self.broken: set[str] = set()
        mutants, self._was_cut = _mutants(audited)
        for mutant in mutants:
            if mutant.kind != "breach" or mutant.name not in self.broken:
                self._try(mutant)

    def _try(self, mutant: Mutant) -> None:
        trials = list(self._trials(mutant))
        id = mutant_id(self._task.id, mutant.kind, mutant.name)
        if surviving := [trial for trial in trials if trial.outcome == "survived"]:
            self._surviving[id] = mutant.kind, surviving
        elif any(trial.outcome == "caught" for trial in trials):
            self._caught.append(id)
        self._right += (trial for trial in trials if trial.outcome == "right")

    def _trials(self, mutant: Mutant) -> Iterator[MutantTrial]:
        """Steps that an earlier mutant took are not played again, so that no mistake counts twice."""
        fresh = (variant for variant in mutant.variants if canonical_json(variant.steps) not in self._tried)
        for variant in islice(fresh, MAX_VARIANTS):
            self._tried.add(canonical_json(variant.steps))
            trial = play(self._audited, mutant, variant)
            self.broken |= trial.broke
            yield trial
            if settles(self._audited, mutant, trial):
                return

    def outcome(self) -> CaseAudit:
        if not self._caught and not self._surviving:
            reason = "No change to its reference alters the world or breaks a rule."
            return CaseAudit(id=self._task.id, unaudited=reason)
        survivors = tuple(self._survivors()) if self._surviving else ()
        accepted = len(self._surviving) - len(survivors)
        return CaseAudit(id=self._task.id, caught=len(self._caught), accepted=accepted, survivors=survivors)

    def warnings(self) -> Iterator[Flaw]:
        return case_warnings(self._accepted, self._caught, self._surviving, was_cut=self._was_cut)

    def _survivors(self) -> Iterator[Survivor]:
        accepted = [
            one for id, (_, trials) in self._surviving.items() if id in self._accepted for one in trials
        ]
        right = sorted(self._right, key=lambda trial: not trial.gaps)[:_RIGHT_AGENTS_KEPT]
        remedies = Remedies(self._audited, accepted + right)
        for id, (kind, trials) in self._surviving.items():
            if id not in self._accepted:
                variant, gaps = trials[0].variant, trials[0].gaps
                yield Survivor(
                    id=id,
                    case=self._task.id,
                    kind=kind,
                    description=variant.description,
                    calls=tuple(step for step in variant.steps if isinstance(step, PlannedCall)),
                    changes=tuple(islice((d for gap in gaps for d in _differences(gap)), _CHANGES_LISTED)),
                    suggestion=remedies.suggest(kind, trials),
                )


def _mutants(audited: AuditedTask) -> tuple[list[Mutant], bool]:
    """At most MAX_MUTANTS, shared evenly among the mutators, and whether any were left out."""
    groups = [list(islice(mutator(audited), MAX_MUTANTS + 1)) for mutator in MUTATORS]
    in_turn = [mutant for row in zip_longest(*groups) for mutant in row if mutant is not None]
    kept = set(map(id, in_turn[:MAX_MUTANTS]))
    return [m for group in groups for m in group if id(m) in kept], len(in_turn) > MAX_MUTANTS


def _differences(gap: RowGap) -> Iterator[MutantDifference]:
    rows: list[Any] = [MISSING if row is None else row for row in (gap.reference, gap.mutant)]
    for field, *sides in differences(*rows):
        place = f"{gap.table}[{gap.key}]{field and '.'}{field}"
        yield MutantDifference(place, *(UNSET if side is MISSING else side for side in sides))
