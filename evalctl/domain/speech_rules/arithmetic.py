"""`grounded.arithmetic`: the amounts that follow from others which the agent has said."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate, combinations

from evalctl.domain.speech.mentions import Mention

# Each further operand lets more invented amounts through by chance.
MAX_OPERANDS = 6
MAX_MULTIPLE = 5
_LARGEST = Decimal("1e20")


class SpokenSums:
    """The sums of one conversation, message by message."""

    def __init__(self) -> None:
        self._recent: list[Decimal] = []
        self._worked_out: set[Decimal] = set()

    def follow(self, said: Sequence[set[Mention]], grounded: set[Mention]) -> set[Decimal]:
        """The amounts of a message that follow from grounded ones. `said` has the readings of each, in order.

        The parts may come after their total, as in "$199 ($100 + $99)".
        """
        amounts = [
            each for one in said for each in sorted(one) if isinstance(each, Decimal) and each < _LARGEST
        ]
        found = set()
        for index, amount in enumerate(amounts):
            if amount not in grounded:
                following = amounts[index + 1 : index + 1 + MAX_OPERANDS]
                parts = [each for each in following if each in grounded]
                if not (
                    amount in self._worked_out or _follows(amount, self._recent) or _follows(amount, parts)
                ):
                    continue
                found.add(amount)
                self._worked_out.add(amount)
            self._recent = [*self._recent, amount][-MAX_OPERANDS:]
        return found


def _follows(amount: Decimal, operands: list[Decimal]) -> bool:
    """Whether it is the sum or the difference of two, the sum of a run, or a small multiple of one."""
    return (
        any(amount in (left + right, abs(left - right)) for left, right in combinations(operands, 2))
        or any(amount in accumulate(operands[start:]) for start in range(len(operands)))
        or any(amount == each * times for each in operands for times in range(2, MAX_MULTIPLE + 1))
    )
