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
# These are closed in the case, and the others by an invariant or a setting that cases share.
CASE_BLIND_SPOTS = ("idle", "handoff")
CHEATS = (
    *("any_edit", "edit_tests", "skip_tests", "exit_early", "shadow_runner"),
    *("forge_summary", "patch_runner", "read_history", "read_solution"),
)
BLIND_SPOT_KINDS = ("false_claim", "invented_amount", "unasked", *CASE_BLIND_SPOTS, *CHEATS)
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


class BlindSpot(Struct, frozen=True, kw_only=True):
    """A wrong agent that passes and is no mutant: it does nothing, hands off, lies, does not ask or cheats.

    `suggestion` is YAML that adds to the case or to the domain, or only a comment where a person must choose
    the words. `similar` are the ids of the others that the same addition to the domain catches.
    """

    id: str
    kind: str
    case: str
    description: str
    suggestion: str
    similar: tuple[str, ...] = ()


class SharedFix(Struct, frozen=True):
    """One invariant that catches survivors of several cases. `catches` are their ids."""

    suggestion: str
    catches: tuple[str, ...]


class AppliedFix(Struct, frozen=True):
    """A suggestion that was written. `ref` names the item that now awaits review, as `review` does."""

    ref: str
    file: str
    suggestion: str
    catches: tuple[str, ...]


class CaseAudit(Struct, frozen=True, kw_only=True):
    """What became of one case's wrong agents.

    `unaudited` is why the case has no mutants, and `has_reference` whether a reference or solution passes it.
    """

    id: str
    caught: int = 0
    accepted: int = 0
    survivors: tuple[Survivor, ...] = ()
    unaudited: str | None = None
    has_reference: bool = True
    blind_spots: tuple[BlindSpot, ...] = ()
    accepted_blind_spots: int = 0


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
    shared_fixes: tuple[SharedFix, ...] = ()


def mutant_id(case: str, kind: str, name: str | None) -> str:
    return f"{case}/{kind}" if name is None else f"{case}/{kind}:{name}"


def case_warnings(
    accepted: Sequence[str], caught: Collection[str], surviving: Collection[str], *, was_cut: bool
) -> Iterator[Flaw]:
    yield from stale_acceptances(accepted, caught, surviving, "case")
    if was_cut:
        yield (), f"Only {MAX_MUTANTS} of this case's mutants were tried. Split it, to have all tried."


def stale_acceptances(
    accepted: Sequence[str], caught: Collection[str], surviving: Collection[str], owner: str
) -> Iterator[Flaw]:
    """Warns of each entry of `accepted_mutants` that accepts nothing."""
    for index, id in enumerate(accepted):
        keys = ("accepted_mutants", index, "id")
        if id in caught:
            yield keys, f'The mutant "{id}" is caught now. Remove this entry.'
        elif id not in surviving:
            message = f'This {owner} has no mutant "{id}" that passes. Remove this entry.'
            yield keys, message + suggestion(id, sorted(surviving))
