"""Works out which created row of a trial answers to which of the reference's.

Rows are told apart by colour refinement: first by their table, then by their content, then by the rows that
hold their keys, and so on outwards. A pairing is only a proposal. The worlds are compared in full under it,
so a poor one can fail a trial, and never pass one.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from evalctl.domain.grading.generated_keys.creations import WrittenRows
from evalctl.domain.grading.generated_keys.mentions import KeyMentions
from evalctl.domain.spec.fields import Row
from evalctl.domain.world.values import as_json, same
from evalctl.domain.writes import RowId

# Rows that have the same colour cannot be told apart so far.
Colours = dict[RowId, str]
Pairs = dict[RowId, RowId]


def with_trials_keys(
    reference: WrittenRows, trial: WrittenRows, key_fields: Mapping[str, str | None]
) -> dict[RowId, Row | None]:
    """The reference's rows, with each generated key replaced by that of the trial's most alike row."""
    kept = [row for row in trial.created if trial.after[row] is not None and row not in trial.incidental]
    if len(kept) > len(reference.after):
        return (
            reference.after
        )  # No pairing could pass it, and an agent in a loop would make one slow to find.
    sides = (reference, trial)
    numbered = {row for rows in sides for row, made in rows.created.items() if made.call is None}
    counted = _counted_by_tools(reference, trial)
    for rows in sides:
        counted &= KeyMentions(rows, numbered | counted, key_fields).certain()
    for movable in (numbered | counted, numbered):
        wanted, found = (KeyMentions(rows, movable, key_fields) for rows in sides)
        if (renamed := _renamed(wanted, found, _pairs(wanted, found))) is not None:
            return renamed
    return reference.after


def _counted_by_tools(*sides: WrittenRows) -> set[RowId]:
    """Keys that a tool worked out, and gave at the same place in its table's order in both episodes."""
    sequences: dict[str, tuple[list[RowId], list[RowId]]] = {}
    for side, rows in enumerate(sides):
        for row, made in rows.created.items():
            if made.call is not None:
                sequences.setdefault(row[0], ([], []))[side].append(row)
    return {one for both in sequences.values() for one, other in zip(*both, strict=False) if one == other}


def _renamed(wanted: KeyMentions, found: KeyMentions, pairs: Pairs) -> dict[RowId, Row | None] | None:
    """None if the keys cannot be exchanged. A tool's own key can, only if the same call got the other one."""
    taken = set(pairs.values())

    def label(row: RowId) -> str:
        if row in pairs:
            return pairs[row][1]
        return f"{row[1]} (the reference's)" if row in taken else row[1]

    def rank(row: RowId, _: Any) -> int:
        return found.order[pairs[row]] if row in pairs else len(found.rows.created)

    for one, other in pairs.items():
        calls = wanted.creating_call(one, label), found.creating_call(other, lambda row: row[1])
        if one != other and not same(*calls):
            return None
    renamed = {}
    for row in wanted.rows.after:
        key, content = wanted.spelled(row, label, rank)
        renamed[row[0], key] = content
    return renamed if len(renamed) == len(wanted.rows.after) else None


def _pairs(wanted: KeyMentions, found: KeyMentions) -> Pairs:
    pairs: Pairs = {}
    while more := _next_pairs(wanted, found, pairs):
        pairs |= more
    return pairs


def _next_pairs(wanted: KeyMentions, found: KeyMentions, pairs: Pairs) -> Pairs:
    """At the finest colouring with any match: all the rows that have just one, or else a guess."""
    taken = set(pairs.values())
    for ours, theirs in reversed(list(_colourings(wanted, found, pairs))):
        groups: dict[str, tuple[list[RowId], list[RowId]]] = {}
        for side, (colours, paired) in enumerate(((ours, pairs), (theirs, taken))):
            for row, colour in colours.items():
                if row not in paired:
                    groups.setdefault(colour, ([], []))[side].append(row)
        matches = [group for group in groups.values() if all(group)]
        if certain := {one[0]: other[0] for one, other in matches if len(one) == len(other) == 1}:
            return certain
        if matches:
            rows, candidates = matches[0]
            both = dict.fromkeys(row for row in rows if row in candidates)
            guesses = list(zip(both | dict.fromkeys(rows), both | dict.fromkeys(candidates), strict=False))
            # Among linked rows, one guess may settle the others.
            return dict(guesses[:1] if wanted.linked.intersection(rows) else guesses)
    return {}


def _colourings(wanted: KeyMentions, found: KeyMentions, pairs: Pairs) -> Iterator[tuple[Colours, Colours]]:
    """Ever finer, until they tell no more rows apart. Each pair has a colour of its own throughout."""
    settled = {row: str(row) for row in pairs}, {other: str(row) for row, other in pairs.items()}
    ours = {row: _colour(row[0]) for row in wanted.order} | settled[0]
    theirs = {row: _colour(row[0]) for row in found.order} | settled[1]
    yield ours, theirs
    # The first round leaves the holders out, so that one wrong row does not unpair the rows that it names.
    with_holders, told_apart = False, 0
    while True:
        ours = _refined(wanted, ours, settled[0], with_holders=with_holders)
        theirs = _refined(found, theirs, settled[1], with_holders=with_holders)
        yield ours, theirs
        earlier, told_apart = told_apart, len({*ours.values(), *theirs.values()})
        if (with_holders and told_apart == earlier) or set(ours.values()).isdisjoint(theirs.values()):
            return
        with_holders = True


def _refined(side: KeyMentions, colours: Colours, settled: Colours, *, with_holders: bool) -> Colours:
    def refined(row: RowId) -> str:
        def label(other: RowId) -> str:
            return "itself" if other == row else colours[other]

        def seen(other: RowId) -> str:
            return _colour([other[0], *side.spelled(other, label, lambda _, item: _colour(item))])

        holders = [each for each in side.holders[row] if with_holders and each not in side.rows.incidental]
        return _colour([colours[row], seen(row), side.creating_call(row, label), sorted(map(seen, holders))])

    return {row: settled[row] if row in settled else refined(row) for row in colours}


def _colour(value: Any) -> str:
    """Values that are the `same` get one colour."""
    return f"#{hash(as_json(_in_order(value)))}"


def _in_order(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _in_order(value[key]) for key in sorted(value)}
    return list(map(_in_order, value)) if isinstance(value, list) else value
