"""The bounds on one evaluation, and the error that any failed evaluation ends in."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# A step is one part of an expression, one item of a list, or `CHARACTERS_PER_STEP` of a text. Whatever an
# expression builds is paid for in steps, so this bounds its memory too.
MAX_STEPS = 5_000_000
CHARACTERS_PER_STEP = 8
# Steps alone would not bound many patterns that are each just within their own limit.
MAX_CPU_SECONDS = 20
MAX_NUMBER_BITS = 4096


class ExpressionError(Exception):
    """An expression cannot be read or evaluated. Its text is a whole sentence."""


class _Budget:
    """What is left to the evaluation in progress."""

    def __init__(self) -> None:
        self.steps = MAX_STEPS
        self.deadline = time.thread_time() + MAX_CPU_SECONDS


_budget: ContextVar[_Budget] = ContextVar("budget")


@contextmanager
def new_budget() -> Iterator[None]:
    token = _budget.set(_Budget())
    try:
        yield
    finally:
        _budget.reset(token)


def spend(steps: int) -> None:
    budget = _budget.get()
    budget.steps -= steps
    if budget.steps < 0:
        raise ExpressionError(f"It takes over {MAX_STEPS:,} steps.")


def spend_on_text(length: int) -> None:
    spend(length // CHARACTERS_PER_STEP)


def check_time() -> None:
    if time.thread_time() > _budget.get().deadline:
        raise ExpressionError(f"It takes over {MAX_CPU_SECONDS} s of CPU time.")
