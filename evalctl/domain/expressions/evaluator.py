"""The ways to evaluate an expression. The interpreter is imported only when a suite has one."""

from collections.abc import Mapping
from typing import Any

from evalctl.contract.words import clip
from evalctl.domain.expressions.budget import ExpressionError, within_budget


def value_of(source: str, names: Mapping[str, Any]) -> Any:
    """The result as JSON data. Raises ExpressionError."""
    from evalctl.domain.expressions.interpreter import as_json_data, evaluate

    return evaluate(source, names, as_json_data)


def holds(source: str, names: Mapping[str, Any]) -> bool:
    """Whether the result is true, as Python's `if` takes it. Raises ExpressionError."""
    from evalctl.domain.expressions.interpreter import evaluate

    return evaluate(source, names, bool)


def why_not(source: str, names: Mapping[str, Any]) -> str | None:
    """None if the expression holds. Otherwise a sentence that quotes it, and says why it does not."""
    from evalctl.domain.expressions.interpreter import compared_values

    try:
        with within_budget():
            return (
                None
                if holds(source, names)
                else f"{quoted(source)} is false{compared_values(source, names)}."
            )
    except ExpressionError as error:
        return f"{quoted(source)} cannot be evaluated. {error}"


def quoted(source: str) -> str:
    return f"`{clip(' '.join(source.split()), 200)}`"
