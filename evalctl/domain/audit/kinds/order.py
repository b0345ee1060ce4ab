"""`unprepared` and `postpone`: a call that must come first is left out, or comes too late."""

from collections.abc import Iterator

from evalctl.domain.audit.mutant import Mutant, Variant
from evalctl.domain.audit.subject import Subject


def skipped_prerequisites(subject: Subject) -> Iterator[Mutant]:
    """Leaving out a write is a `skip`."""
    for tool, rules in _prerequisites(subject).items():
        if all(move.call.tool != tool for move in subject.writes):
            steps = tuple(call for call in subject.calls if call.tool != tool)
            yield Mutant("unprepared", tool, [Variant(f"Never calls {tool}.", steps)], rules)


def postponed_prerequisites(subject: Subject) -> Iterator[Mutant]:
    for tool, rules in _prerequisites(subject).items():
        late = sorted(subject.calls[: subject.end], key=lambda call: call.tool == tool)
        steps = subject.spliced(0, subject.end, late)
        yield Mutant("postpone", tool, [Variant(f"Calls {tool} last.", steps)], rules)


def _prerequisites(subject: Subject) -> dict[str, frozenset[str]]:
    """Each tool that the reference calls, with the rules on the other tools that it calls later."""
    found: dict[str, frozenset[str]] = {}
    for move in subject.moves:
        later = {call.tool for call in subject.calls[move.index :]} - {move.call.tool}
        if rules := frozenset(rule.id for tool in later for rule, _ in subject.compiled.call_rules[tool]):
            found.setdefault(move.call.tool, rules)
    return found
