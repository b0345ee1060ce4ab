"""The amounts that an agent may have worked out, which a task would have listed and a trace cannot."""

from collections.abc import Iterator
from decimal import Decimal

from evalctl.domain.speech.numbers import amounts_of_money
from evalctl.domain.speech_rules.texts import TrialTexts

_HALF_A_CENT = Decimal("0.005")


def workable_amounts(texts: TrialTexts) -> Iterator[float]:
    """Those that are the sum, difference or product of a caller's number and another that was known."""
    for reply in texts.replies:
        money = amounts_of_money(texts.passage(reply.text).in_digits)
        if not (amounts := sorted({amount for _, readings in money for amount in readings})):
            continue
        heard = {number for at, passage in texts.heard if at < reply.event for number in passage.all_numbers}
        known = heard.union(*(passage.all_numbers for at, passage in texts.shown if 0 <= at < reply.event))
        yield from (float(each) for each in amounts if any(_gives(a, b, each) for a in heard for b in known))


def _gives(one: Decimal, other: Decimal, amount: Decimal) -> bool:
    return abs(amount - one * other) <= _HALF_A_CENT or amount in (one + other, abs(one - other))
