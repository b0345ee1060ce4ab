"""The files of the domain that an environment becomes."""

import io
from collections.abc import Collection
from typing import Any

from evalctl.drafting.tau_bench.checkout import Checkout
from evalctl.drafting.tau_bench.tasks import read_tasks
from evalctl.drafting.tau_bench.tools import HAND_OFF, TauTool, read_tools
from evalctl.files.text import unusable

# tau-bench gives an agent this many steps, each a call or a reply, so no episode has more turns.
_MAX_STEPS = 30

_ADAPTER = '''\
"""Lets evalctl call the tools under tau_bench/, which are tau-bench's own. LICENSE covers them."""

import json

from evalctl import ToolError
{imports}


def adapted(tool):
    def call(world, args):
        # `args` is a copy, so a tool may keep or change it.
        try:
            answer = tool.invoke(data=world, **args)
        except Exception as error:  # tau-bench shows the agent any exception as an error.
            raise ToolError(str(error)) from None
        if isinstance(answer, str) and answer.startswith("Error:"):
            raise ToolError(answer.removeprefix("Error:").strip())
        return as_data(answer)

    return call


def as_data(answer):
    try:
        value = json.loads(answer)
    except (TypeError, ValueError):
        return answer
    return value if isinstance(value, (dict, list)) else answer


{functions}
'''


class ConvertedDomain:
    """The domain that an environment becomes. `files` holds each file's content, by its path there."""

    def __init__(self, checkout: Checkout, split: str) -> None:
        self.tools = read_tools(checkout)
        self.tasks, self.tables = list(read_tasks(checkout.tasks(split), self.tools)), checkout.tables()
        self.name = f"tau-bench-{checkout.env_name}" + ("" if split == "test" else f"-{split}")
        domain = {
            "name": self.name,
            "description": f"The {split} split of {checkout.env_name}, from sierra-research/tau-bench.",
            "policy": "policy.md",
            "max_turns": _MAX_STEPS,
            "fail_on_max_turns": True,
            "world": {"tables": {table: {"rows_file": f"data/{table}.json"} for table in self.tables}},
            "tools": "tools.yaml",
            "tasks": "tasks.yaml",
        }
        self.files = {
            "domain.yaml": _yaml(domain),
            "policy.md": _policy(checkout),
            "tools.yaml": _yaml([_tool(tool) for tool in self.tools.values()]),
            "tasks.yaml": _yaml(self.tasks),
            "tools.py": _adapter(self.tools.values()),
            "LICENSE": checkout.read("LICENSE"),
            **{f"data/{table}.json": text.encode() for table, text in self.tables.items()},
            **checkout.code([tool.file for tool in self.tools.values()]),
        }


def _policy(checkout: Checkout) -> bytes:
    path = f"{checkout.env}/wiki.md"
    if not (text := checkout.text(path)).strip():
        raise unusable(checkout.name(path), "The file is empty, and it is to be the policy.")
    return text.encode()


def _tool(tool: TauTool) -> dict[str, Any]:
    return {
        "name": tool.name,
        "description": tool.description,
        "python": f"tools.py:{tool.function}",
        **({"ends_conversation": True} if tool.name == HAND_OFF else {}),
        "input_schema": tool.parameters,
    }


def _adapter(tools: Collection[TauTool]) -> bytes:
    imports = "\n".join(f"import {tool.module}" for tool in tools)
    functions = "\n".join(f"{tool.function} = adapted({tool.module}.{tool.class_name})" for tool in tools)
    return _ADAPTER.format(imports=imports, functions=functions).encode()


def _yaml(value: Any) -> bytes:
    from ruamel.yaml import YAML

    writer, out = YAML(typ="safe", pure=True), io.BytesIO()
    writer.default_flow_style = False
    writer.representer.sort_base_mapping_type_on_output = False
    # A line is never folded, so that text comes back with the very same spaces.
    writer.width = 2**30
    writer.dump(value, out)
    return out.getvalue()
