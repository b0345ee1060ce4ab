"""A split's `Task(...)` calls, as a domain's tasks."""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from evalctl.domain.spec.fields import Text
from evalctl.drafting.tau_bench.checkout import PythonFile
from evalctl.drafting.tau_bench.tools import HAND_OFF, TauTool

_REPLY = "respond"
# tau-bench looks for an output in a reply whose commas are gone. Only a number this long is written with any.
_GROUPED_NUMBER = re.compile(r"[1-9][0-9]{3,14}|[1-9][0-9]{3,10}\.[0-9]{1,4}")


class _TauAction(Struct, frozen=True):
    """The keywords of an `Action(...)`: one tool call, or a reply."""

    name: Text
    kwargs: dict[str, Any]


class _TauTask(Struct, frozen=True):
    """The keywords of a `Task(...)`. `outputs` are texts that the agent must say."""

    instruction: Text
    actions: list[_TauAction]
    outputs: list[Text]


def read_tasks(source: PythonFile, tools: Mapping[str, TauTool]) -> Iterator[dict[str, Any]]:
    for index, node in enumerate(source.list_items("TASKS")):
        try:
            task = msgspec.convert(_fields(source, node), _TauTask)
        except msgspec.ValidationError as error:
            raise source.error_at(node, f"Task {index} cannot be used: {error}.") from None
        yield {
            "id": str(index),
            "user": {"instructions": task.instruction},
            "reference": _reference(task.actions, tools),
            "expect": {"end_state": "reference", **_replies(task.outputs)},
        }


def _fields(source: PythonFile, node: ast.expr) -> Any:
    """A literal in which `Task(...)` and `Action(...)` stand for their keywords."""
    match node:
        case ast.Call(func=ast.Name(id="Task" | "Action"), args=[], keywords=keywords):
            return {keyword.arg: _fields(source, keyword.value) for keyword in keywords}
        case ast.List(elts=items):
            return [_fields(source, item) for item in items]
    return source.literal(node)


def _reference(actions: list[_TauAction], tools: Mapping[str, TauTool]) -> list[dict[str, Any]]:
    """tau-bench goes on past a call that fails, and past a hand-off. Only running shows which calls fail."""
    calls = [action for action in actions if action.name != _REPLY]
    return [
        {
            "tool": call.name,
            "args": call.kwargs,
            "on_error": "report" if call.name not in tools or tools[call.name].writes else "ignore",
        }
        for call in calls
        if call.name != HAND_OFF or call is calls[-1]
    ]


def _replies(outputs: list[str]) -> dict[str, list[Any]]:
    numbers = [output for output in outputs if _GROUPED_NUMBER.fullmatch(output)]
    expected: dict[str, list[Any]] = {
        "reply_includes": [output for output in outputs if output not in numbers],
        "reply_numbers": [float(number) if "." in number else int(number) for number in numbers],
    }
    return {key: values for key, values in expected.items() if values}
