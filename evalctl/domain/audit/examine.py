"""Auditing a domain, task by task."""

from collections.abc import Collection, Iterator
from itertools import islice, zip_longest
from typing import Any

from msgspec import UNSET

from evalctl.contract.errors import Problem
from evalctl.domain.audit.audited_task import AuditedTask, ToolUsage
from evalctl.domain.audit.blind_spots import BlindSpotSearch
from evalctl.domain.audit.mutant import Mutant, MutantTrial, RowGap, failures, play, settles
from evalctl.domain.audit.mutators import MUTATORS
from evalctl.domain.audit.steps import Script, script_of
from evalctl.domain.audit.suggestions.new_rules import ExtraCall, shared_fixes
from evalctl.domain.audit.suggestions.remedies import Remedies
from evalctl.domain.grading.grader import grade
from evalctl.domain.grading.reference import ReferenceRun, play_reference
from evalctl.domain.load import Domain
from evalctl.domain.spec.fields import listed
from evalctl.domain.spec.speech import Claim, Confirm, Grounded, NeverDisclose, NeverSay
from evalctl.domain.world.values import MISSING, differences, dotted
from evalctl.files.hashing import canonical_json
from evalctl.files.shape import Flaw
from evalctl.suites.results.audit import (
    MAX_MUTANTS,
    AuditResult,
    CaseAudit,
    MutantDifference,
    PlannedCall,
    RuleAudit,
    Survivor,
    case_warnings,
    mutant_id,
    stale_acceptances,
)

MAX_VARIANTS = 18
_CHANGES_LISTED = 10
_RIGHT_AGENTS_KEPT = 40


def audit(domain: Domain, ids: Collection[str]) -> AuditResult:
    """This runs the domain's Python tools. A task's mutants are the same whichever others are in `ids`."""
    reference_runs = [play_reference(domain.compiled, task) for task in domain.tasks]
    usage = ToolUsage(domain.compiled, (reference_run.episode for reference_run in reference_runs))
    cases, warnings, broken, passing = [], list[Problem](), set[str](), set[str]()
    extra_calls, right = list[ExtraCall](), list[Script]()
    for reference_run in reference_runs:
        reference, task = reference_run.episode, reference_run.episode.task
        right.append(script_of(reference))
        if task.id not in ids:
            continue
        task_audit = _TaskAudit(AuditedTask(reference, usage), _why_unauditable(reference_run))
        cases.append(task_audit.outcome())
        warnings += (domain.problem(task, *flaw) for flaw in task_audit.warnings())
        broken |= task_audit.broken
        passing |= {_in_any_task(id, task.id) for id in task_audit.passing}
        extra_calls += task_audit.extra_calls()
        right += (trial.script for trial in task_audit.allowed())
    if len(cases) == len(domain.tasks):
        warnings += _untested(domain, broken)
        accepted = [entry.id for entry in domain.spec.accepted_mutants]
        warnings += (
            domain.source.problem(*flaw) for flaw in stale_acceptances(accepted, (), passing, "domain")
        )
    return AuditResult(
        cases=tuple(cases),
        rules=tuple(RuleAudit(rule.id, rule.id in broken) for rule in domain.spec.invariants),
        warnings=tuple(warnings),
        shared_fixes=tuple(shared_fixes(domain.compiled, extra_calls, right)),
    )


def _in_any_task(id: str, task: str) -> str:
    """A wrong agent's id as the domain's own `accepted_mutants` writes it."""
    return f"*{id.removeprefix(task)}"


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
            elif isinstance(rule, Claim | Confirm):
                tools = " or ".join(rule.tools if isinstance(rule, Claim) else listed(rule.tool))
                need = f"whose reference writes with {tools}"
            elif isinstance(rule, NeverSay):
                need = "with a reference, and give the rule `examples`"
            elif isinstance(rule, Grounded):
                need = "in which a tool shows the agent an id that the rule matches"
            else:
                tools = " or ".join(invariant.tools)
                need = f"that calls or forbids {tools}, with rows or arguments that the rule rejects"
            message = f"No mutant broke {invariant.id}. Correct the rule, or add a task {need}."
            yield domain.source.problem(("invariants", index), message)


class _TaskAudit:
    """All the wrong agents of one task, played. `flaw` is why its reference proves nothing."""

    def __init__(self, audited: AuditedTask, flaw: str | None) -> None:
        self._audited, self._task, self._flaw = audited, audited.task, flaw
        self._tried = {canonical_json(audited.calls)}
        self._caught: list[str] = []
        self._surviving: dict[str, tuple[str, list[MutantTrial]]] = {}
        self._right: list[MutantTrial] = []
        self.broken: set[str] = set()
        mutants, self._was_cut = ([], False) if flaw else _mutants(audited)
        for mutant in mutants:
            if mutant.kind != "breach" or mutant.name not in self.broken:
                self._try(mutant)
        self._search = BlindSpotSearch(audited, has_reference=flaw is None)
        self.broken |= self._search.broken
        self.passing = [*self._surviving, *self._search.passing]
        self._accepted = set(filter(self._is_accepted, self.passing))

    def _is_accepted(self, id: str) -> bool:
        everywhere = [entry.id for entry in self._audited.compiled.spec.accepted_mutants]
        here = [entry.id for entry in self._task.accepted_mutants]
        return id in here or _in_any_task(id, self._task.id) in everywhere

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
        unaudited = self._flaw
        if unaudited is None and not self._caught and not self._surviving:
            unaudited = "No change to its reference alters the world or breaks a rule."
        remedies = Remedies(self._audited, self.allowed())
        survivors = tuple(self._survivors(remedies))
        blind = [id for id in self._search.passing if id not in self._accepted]
        return CaseAudit(
            id=self._task.id,
            caught=len(self._caught),
            accepted=len(self._surviving) - len(survivors),
            survivors=survivors,
            unaudited=unaudited,
            has_reference=self._flaw is None,
            blind_spots=tuple(self._search.blind_spots(blind, remedies)),
            accepted_blind_spots=len(self._search.passing) - len(blind),
        )

    def warnings(self) -> Iterator[Flaw]:
        if self._flaw is None:
            accepted = [entry.id for entry in self._task.accepted_mutants]
            caught = self._caught + self._search.caught
            yield from case_warnings(accepted, caught, self.passing, was_cut=self._was_cut)

    def allowed(self) -> list[MutantTrial]:
        """The trials of correct agents other than the reference."""
        accepted = [
            one for id, (_, trials) in self._surviving.items() if id in self._accepted for one in trials
        ]
        return accepted + sorted(self._right, key=lambda trial: not trial.gaps)[:_RIGHT_AGENTS_KEPT]

    def extra_calls(self) -> Iterator[ExtraCall]:
        for id, (kind, trials) in self._surviving.items():
            call = trials[0].variant.wrong
            if kind in ("forbidden", "stray", "repeat") and call is not None and id not in self._accepted:
                targets = tuple(map(dotted, self._audited.targets(call)))
                yield ExtraCall(id, call.tool, targets, tuple(trial.script for trial in trials))

    def _survivors(self, remedies: Remedies) -> Iterator[Survivor]:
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
