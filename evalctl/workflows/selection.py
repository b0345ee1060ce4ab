"""`--tasks` and `--tag`. A filter that selects nothing is an error, never an empty pass."""

from collections.abc import Sequence
from typing import TypeVar

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.contract.suggest import unknown
from evalctl.scores.cases import Case
from evalctl.suites.definition import Definition
from evalctl.suites.options import RunOptions
from evalctl.workflows.running.gating.gates import gate_flags

AnyCase = TypeVar("AnyCase", bound=Case)


def select_cases(definition: Definition, tasks: Sequence[str], tags: Sequence[str]) -> tuple[Case, ...]:
    """The cases to run or to prove, of which there must be some."""
    if not definition.cases:
        message = f'The suite "{definition.name}" has no cases, so a run would prove nothing.'
        raise EvalctlError(Code.CASE_INVALID, message, "Add a case first.")
    return filter_cases(definition.cases, tasks, tags)


def filter_cases(
    cases: Sequence[AnyCase], tasks: Sequence[str], tags: Sequence[str], owner: str = "suite"
) -> tuple[AnyCase, ...]:
    """The cases that are among `tasks` and have one of `tags`; an empty filter lets every case through."""
    if not tasks and not tags:
        return tuple(cases)
    ids = _resolve("--tasks", "case", tasks, {case.id for case in cases}, owner)
    labels = _resolve("--tag", "tag", tags, {tag for case in cases for tag in case.tags}, owner)
    selected = tuple(
        c for c in cases if (not ids or c.id in ids) and (not labels or labels.intersection(c.tags))
    )
    if not selected:
        raise bad_value(
            "--tag", "None of the cases in --tasks has such a tag.", "Drop one of the two filters."
        )
    return selected


def listed_cases(cases: Sequence[AnyCase], options: RunOptions) -> tuple[AnyCase, ...]:
    """The cases of a finished run to list. A gate is refused, as it would seem to be on just those."""
    if (gates := gate_flags(options)) and (options.tasks or options.tags):
        cause = "a gate is on the whole run, and --tasks and --tag only choose what is listed."
        raise bad_value(gates[0], cause, "Remove the filter. --floor TAG=PCT is a gate on one tag.")
    return filter_cases(cases, options.tasks, options.tags, "run")


def _resolve(flag: str, noun: str, given: Sequence[str], valid: set[str], owner: str) -> set[str]:
    """Each value is a list separated by commas, unless it is itself a name."""
    names = [
        name for value in given for name in ([value] if value in valid else map(str.strip, value.split(",")))
    ]
    for name in names:
        if name not in valid:
            hint = "" if valid else f"No case has a {noun}. Remove {flag}."
            raise unknown(
                Code.CASE_INVALID,
                f'{flag}: the {owner} has no {noun} "{name}".',
                name,
                valid,
                hint,
                flag=flag,
            )
    return set(names)
