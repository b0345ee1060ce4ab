"""What an audit finds, in terms that both kinds of suite share."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from msgspec import UNSET, Struct

from evalctl.contract.errors import Problem
from evalctl.contract.suggest import suggestion
from evalctl.files.shape import Flaw

# The most serious first.
MUTANT_KINDS = (
    *("forbidden", "skip", "retarget", "number", "value", "repeat", "stray"),
    *("unprepared", "postpone", "breach", "leak", "file", "hunk"),
)
# Of one case.
MAX_MUTANTS = 200


class PlannedCall(Struct, frozen=True):
    """A tool call that a mutant makes, or is to make."""

    tool: str
    args: dict[str, Any]


class MutantDifference(Struct, frozen=True):
    """A row, field or file that a mutant leaves otherwise. A side on which it does not exist is left out."""

    place: str
    reference: Any = UNSET
    mutant: Any = UNSET


class Survivor(Struct, frozen=True, kw_only=True):
    """A wrong agent that passes.

    `suggestion` is YAML that only adds to the case, or null where no addition to it catches the mutant.
    `similar` are the ids of the case's other survivors that have the same suggestion.
    """

    id: str
    case: str
    kind: str
    description: str
    calls: tuple[PlannedCall, ...]
    changes: tuple[MutantDifference, ...]
    suggestion: str | None
    similar: tuple[str, ...] = ()


class CaseAudit(Struct, frozen=True, kw_only=True):
    """What became of one case's mutants.

    `unaudited` is why the case has no mutants.
    """

    id: str
    caught: int = 0
    accepted: int = 0
    survivors: tuple[Survivor, ...] = ()
    unaudited: str | None = None


class RuleAudit(Struct, frozen=True):
    """What an audit says of one invariant.

    `tested` is whether some mutant broke the invariant.
    """

    id: str
    tested: bool


class AuditResult(Struct, frozen=True):
    """All that an audit of one suite found."""

    cases: tuple[CaseAudit, ...]
    rules: tuple[RuleAudit, ...]
    warnings: tuple[Problem, ...]


def mutant_id(case: str, kind: str, name: str) -> str:
    return f"{case}/{kind}:{name}"


def case_warnings(
    accepted: Sequence[str], caught: Collection[str], surviving: Collection[str], *, was_cut: bool
) -> Iterator[Flaw]:
    """Warns of each entry of `accepted_mutants` that accepts nothing, and of mutants left untried."""
    for index, id in enumerate(accepted):
        keys = ("accepted_mutants", index, "id")
        if id in caught:
            yield keys, f'The mutant "{id}" is caught now. Remove this entry.'
        elif id not in surviving:
            yield keys, f'This case has no mutant "{id}". Remove this entry.{suggestion(id, surviving)}'
    if was_cut:
        yield (), f"Only {MAX_MUTANTS} of this case's mutants were tried. Split it, to have all tried."
