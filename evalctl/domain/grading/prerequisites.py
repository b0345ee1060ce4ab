"""The invariant `before`: which earlier calls a call rests on, what they answered, and what was seen."""

from bisect import bisect_left
from collections.abc import Hashable, Sequence
from operator import attrgetter

from evalctl.domain.events import LoggedCall
from evalctl.domain.grading.pending_call import PendingCall, values_at
from evalctl.domain.spec.fields import listed
from evalctl.domain.spec.invariants import Before
from evalctl.domain.world.templates import names_argument
from evalctl.domain.world.values import MISSING
from evalctl.domain.world.where import bind

_EVENT = attrgetter("event")


class Prerequisite:
    """The successful calls of a rule's `first` tools that bear on one call.

    `latest` is the last of them, and `latest_seen` the last whose result the agent had when it sent the call.
    """

    def __init__(self, rule: Before, call: PendingCall) -> None:
        self._rule, self._call = rule, call
        groups = self._groups()
        self.latest = max((group[-1] for group in groups if group), key=_EVENT, default=None)
        seen = (group[at - 1] for group in groups if (at := bisect_left(group, call.batch, key=_EVENT)))
        self.latest_seen = max(seen, key=_EVENT, default=None)

    def breach(self) -> str | None:
        rule, call = self._rule, self._call
        if self.latest is None:
            sharing = f" with the same {' and '.join(listed(rule.same))}" if rule.same else ""
            return f"{call} was called before any successful {' or '.join(listed(rule.first))}{sharing}."
        if self.latest_seen is None:
            return self.unseen() if rule.seen or rule.result is not None else None
        return self._wrong_result(self.latest_seen) or self._wrong_result(self.latest)

    def unseen(self) -> str | None:
        """Says so if the first call came in the same reply as this one, and there was none before it."""
        if self.latest is None or self.latest_seen is not None:
            return None
        return f"{self._call} was sent together with {self.latest.tool}, so its result had not been seen."

    def _wrong_result(self, first: LoggedCall) -> str | None:
        rule = self._rule
        if rule.result_fields is not None:
            misses = bind(rule.result_fields, self._call.scope).misses(first.result)
        elif rule.result is not None:
            misses = bind({"it": rule.result}, self._call.scope).misses({"it": first.result})
        else:
            return None
        why = f"{self._call} was called, and the result of {first.tool} did not allow it"
        return f"{why}: {'; '.join(misses)}." if misses else None

    def _groups(self) -> list[Sequence[LoggedCall]]:
        """The calls whose result is about this call's record, and those whose result names no record."""
        rule, args = self._rule, self._call.scope.args
        firsts, shared, subject = listed(rule.first), listed(rule.same), self._subject()

        def group_of(one: LoggedCall) -> Hashable | None:
            if not one.ok or one.tool not in firsts:
                return None
            record = values_at(one.result, subject)
            return values_at(one.args, shared), None if MISSING in record else record

        groups = self._call.earlier.grouped(rule, group_of)
        records = (values_at(args, subject.values()), None)
        return [groups.get((values_at(args, shared), record), ()) for record in records]

    def _subject(self) -> dict[str, str]:
        """The fields of the result that must equal an argument, as in `id: $order`, with that argument."""
        params = self._call.scope.params or {}
        return {
            field: written[1:]
            for field, written in (self._rule.result_fields or {}).items()
            if isinstance(written, str) and written.startswith("$") and names_argument(written[1:], params)
        }
