"""`end_state: reference`: how a trial's final world differs from the one that the reference leaves."""

from collections.abc import Iterable, Iterator, Mapping

from evalctl.domain.episode import Episode
from evalctl.domain.grading.findings import WrongRows
from evalctl.domain.grading.generated_keys.creations import written_rows
from evalctl.domain.grading.generated_keys.pairing import with_trials_keys
from evalctl.domain.grading.reference import end_state_for
from evalctl.domain.spec.fields import Row
from evalctl.domain.world.values import differences, shown
from evalctl.domain.writes import RowId
from evalctl.scores.trial import Check


def end_state_findings(episode: Episode) -> Iterator[WrongRows]:
    """A generated key only records the order of creation, so rows are also tried under each other's keys."""
    reference = end_state_for(episode).rows
    found = list(_wrong_rows(episode, reference.after))
    if found and reference.created:
        key_fields = {name: table.key_field for name, table in episode.world.seed.items()}
        renamed = with_trials_keys(reference, written_rows(episode.writes, episode.calls), key_fields)
        found = min(found, list(_wrong_rows(episode, renamed)), key=len)
    yield from found


def stored_end_state_findings(check: Check, tables: Iterable[str]) -> Iterator[WrongRows]:
    """What a stored `end_state` check found, for a reader who may not run the reference's Python tools.

    Nothing else records which tables differed. So the table's name at the head of each finding is part of the
    stored format, and only the words after it may change.
    """
    for table in tables:
        whys = (found["why"] for found in check.findings)
        yield from (WrongRows(why, table=table) for why in whys if why.startswith(f"{table} "))


def _wrong_rows(episode: Episode, written: Mapping[RowId, Row | None]) -> Iterator[WrongRows]:
    """A field may be right as it is, or as it would be had the always-allowed tools changed nothing."""
    world, writes = episode.world, episode.writes
    for row in dict.fromkeys([*written, *writes.by_row]):
        name, key = row
        table = world.table(name)
        found, wanted = table.get(key), written.get(row, table.start.get(key))
        unaided = writes.without_allowed(row) if row in writes.by_row else found
        wrong_fields = [field for field, _, _ in differences(unaided, wanted)]
        for field, why in _row_differences(found, wanted):
            if any(_overlap(field, other) for other in wrong_fields):
                yield WrongRows(f"{name} {key}{why}.", table=name)


def _row_differences(found: Row | None, wanted: Row | None) -> Iterator[tuple[str, str]]:
    """Each dotted field that differs, with the words for it. The whole row is the field with no name."""
    if found is not None and wanted is not None:
        for field, actual, expected in differences(found, wanted):
            yield field, f": {field} is {shown(actual)}, expected {shown(expected)}"
    elif found is not None:
        yield "", " exists, and the reference leaves no such row"
    elif wanted is not None:
        yield "", " does not exist, and the reference leaves it in place"


def _overlap(field: str, other: str) -> bool:
    outer, inner = sorted((field, other), key=len)
    return not outer or f"{inner}.".startswith(f"{outer}.")
