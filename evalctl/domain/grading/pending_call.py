"""What a call rule is given: the call that is about to run, the world, and the calls that came before."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct, field

from evalctl.domain.events import LoggedCall, spell_call
from evalctl.domain.spec.fields import Row
from evalctl.domain.spec.invariants import Limit, Lookup
from evalctl.domain.tools.params import as_number
from evalctl.domain.world.tables import TrialWorld
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import as_text, is_absent, is_number, lookup


class EarlierCalls:
    """A trial's calls so far, in the groups that each rule asks for.

    A rule looks at each call once, so a long conversation takes linear time.
    """

    def __init__(self, calls: Sequence[LoggedCall] = ()) -> None:
        self._calls = calls
        self._groups: dict[int, dict[Hashable, list[LoggedCall]]] = {}
        self._sorted: dict[int, int] = {}

    def grouped(
        self, rule: object, group_of: Callable[[LoggedCall], Hashable | None]
    ) -> Mapping[Hashable, Sequence[LoggedCall]]:
        """`group_of` must be the same for a rule each time. It gives None for a call that does not count."""
        groups = self._groups.setdefault(id(rule), {})
        for index in range(self._sorted.get(id(rule), 0), len(self._calls)):
            if (group := group_of(self._calls[index])) is not None:
                groups.setdefault(group, []).append(self._calls[index])
            self._sorted[id(rule)] = index + 1
        return groups


def values_at(value: Any, fields: Iterable[str]) -> tuple[Hashable, ...]:
    """Some fields of a value, as a group's name. Values that are `equal` give the same name."""
    return tuple(_hashable(lookup(value, name)) for name in fields)


def _hashable(value: Any) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _hashable(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(_hashable, value))
    return as_text(value) if is_number(value) else value


class PendingCall(Struct, frozen=True):
    """A call that is about to run, with the world as it is. `batch` is as in `LoggedCall`."""

    tool: str
    scope: Scope
    world: TrialWorld
    earlier: EarlierCalls = field(default_factory=EarlierCalls)
    batch: int = 0

    def arg(self, name: str) -> Any:
        return lookup(self.scope.args, name)

    def row(self, table: str, key_arg: str) -> Row | None:
        key = self.arg(key_arg)
        return None if is_absent(key) else self.world.table(table).get(as_text(key))

    def read(self, place: Lookup) -> Any:
        return lookup(self.row(place.table, place.key_arg), place.field)

    def bounds(self, rule: Limit) -> Iterator[tuple[str, float]]:
        """Each operator of the rule whose bound, for this call, is a number, with that number."""
        for name, written in rule.bounds.items():
            if is_number(bound := as_number(self.read(written) if isinstance(written, Lookup) else written)):
                yield name, bound

    def name(self, place: Lookup) -> str:
        return f"{place.field} of {place.table} {as_text(self.arg(place.key_arg))}"

    def effective(
        self, rule: object, shared: Sequence[str], counts: Callable[[LoggedCall], bool]
    ) -> Sequence[LoggedCall]:
        """The earlier calls of this tool that took effect and count, with the same `shared` arguments."""

        def group_of(one: LoggedCall) -> Hashable | None:
            is_counted = one.tool == self.tool and one.took_effect and counts(one)
            return values_at(one.args, shared) if is_counted else None

        return self.earlier.grouped(rule, group_of).get(values_at(self.scope.args, shared), ())

    def __str__(self) -> str:
        return spell_call(self.tool, self.scope.args)
