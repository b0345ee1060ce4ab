"""The bounds on one evaluation, and the errors that a failed evaluation ends in."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

# A step is one part of an expression, one item of a list, `CHARACTERS_PER_STEP` of a text or `BITS_PER_STEP`
# of a number. Whatever an expression builds is paid for in steps, so this bounds its memory too.
MAX_STEPS = 5_000_000
CHARACTERS_PER_STEP = 8
BITS_PER_STEP = 64
# Steps alone would not bound many patterns that are each just within their own limit.
MAX_CPU_SECONDS = 20
MAX_NUMBER_BITS = 4096
# The parts of a text can only be paid for once they are made.
MAX_SPLIT_LENGTH = 500_000

_STEPS_BETWEEN_CLOCK_READINGS = 1000


class ExpressionError(Exception):
    """An expression cannot be read or evaluated. Its text is a whole sentence."""


class UnfitValue(ExpressionError):
    """A value is not the number, date or pattern that is needed. `wanted` says which, as in "a number"."""

    def __init__(self, message: str, value: Any, wanted: str) -> None:
        super().__init__(message)
        self.value, self.wanted = value, wanted


class MissingRow(ExpressionError):
    """A table has no row with the key that an expression asks for."""

    def __init__(self, message: str, table: str, key: str) -> None:
        super().__init__(message)
        self.table, self.key = table, key


class _Budget:
    """What is left to the evaluation in progress."""

    def __init__(self) -> None:
        self.steps = MAX_STEPS
        self.next_clock_reading = MAX_STEPS - _STEPS_BETWEEN_CLOCK_READINGS
        self.deadline = time.thread_time() + MAX_CPU_SECONDS


_budget: ContextVar[_Budget] = ContextVar("budget")


@contextmanager
def within_budget() -> Iterator[None]:
    """All that is evaluated inside the outermost of these blocks shares one budget."""
    outer = _budget.get(None)
    token = _budget.set(outer or _Budget())
    try:
        yield
    finally:
        _budget.reset(token)


def spend(steps: int) -> None:
    budget = _budget.get()
    budget.steps -= steps
    if budget.steps < 0:
        raise ExpressionError(f"It takes over {MAX_STEPS:,} steps.")
    if budget.steps < budget.next_clock_reading:
        budget.next_clock_reading = budget.steps - _STEPS_BETWEEN_CLOCK_READINGS
        check_time()


def spend_on_text(length: int) -> None:
    spend(length // CHARACTERS_PER_STEP)


def check_time() -> None:
    if time.thread_time() > _budget.get().deadline:
        raise ExpressionError(f"It takes over {MAX_CPU_SECONDS} s of CPU time.")
