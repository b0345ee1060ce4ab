"""`--tasks` and `--tag`. A filter that selects nothing is an error, never an empty pass."""

from collections.abc import Sequence

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.contract.suggest import unknown
from evalctl.scores.cases import Case
from evalctl.suites.definition import Definition


def select_cases(definition: Definition, tasks: Sequence[str], tags: Sequence[str]) -> tuple[Case, ...]:
    """The cases that are among `tasks` and have one of `tags`; an empty filter lets every case through."""
    cases = definition.cases
    if not cases:
        message = f'The suite "{definition.name}" has no cases, so a run would prove nothing.'
        raise EvalctlError(Code.CASE_INVALID, message, "Add a case first.")
    ids = _resolve("--tasks", "case", tasks, {case.id for case in cases})
    labels = _resolve("--tag", "tag", tags, {tag for case in cases for tag in case.tags})
    selected = tuple(
        c for c in cases if (not ids or c.id in ids) and (not labels or labels.intersection(c.tags))
    )
    if not selected:
        raise bad_value(
            "--tag", "None of the cases in --tasks has such a tag.", "Drop one of the two filters."
        )
    return selected


def _resolve(flag: str, noun: str, given: Sequence[str], valid: set[str]) -> set[str]:
    """Each value is a list separated by commas, unless it is itself a name."""
    names = [
        name for value in given for name in ([value] if value in valid else map(str.strip, value.split(",")))
    ]
    for name in names:
        if name not in valid:
            hint = "" if valid else f"No case has a {noun}. Remove {flag}."
            raise unknown(
                Code.CASE_INVALID, f'{flag}: the suite has no {noun} "{name}".', name, valid, hint, flag=flag
            )
    return set(names)
