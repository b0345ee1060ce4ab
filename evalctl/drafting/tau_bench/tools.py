"""An environment's tools, from the classes that its `ALL_TOOLS` lists."""

import ast
import re
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from evalctl.domain.spec.tools import TOOL_NAME
from evalctl.domain.tools.input_schema import schema_flaws
from evalctl.drafting.tau_bench.checkout import Checkout, PythonFile
from evalctl.drafting.tau_bench.writes import may_write

HAND_OFF = "transfer_to_human_agents"


class _ToolDescription(Struct, frozen=True):
    """A tool as tau-bench describes it to a model."""

    name: Annotated[str, Meta(pattern=rf"^{TOOL_NAME}\Z")]
    description: str
    parameters: dict[str, Any]


class _ToolInfo(Struct, frozen=True):
    """What a tool's `get_info` returns."""

    function: _ToolDescription


class TauTool(Struct, frozen=True, kw_only=True):
    """One of an environment's tools.

    `module` and `class_name` name its class. It `writes` unless its source shows that it only reads.
    """

    name: str
    description: str
    schema: dict[str, Any]
    module: str
    class_name: str
    writes: bool

    @property
    def file(self) -> str:
        return f"{self.module.replace('.', '/')}.py"

    @property
    def function(self) -> str:
        return "call_" + re.sub(r"\W", "_", self.name)


def read_tools(checkout: Checkout) -> dict[str, TauTool]:
    index = checkout.source(f"{checkout.env}/tools/__init__.py")
    package = f"{checkout.env}/tools".replace("/", ".")
    imported = {
        alias.asname or alias.name: (f"{package}.{node.module}" if node.level else node.module, alias.name)
        for node in index.tree.body
        if isinstance(node, ast.ImportFrom) and node.module and node.level <= 1
        for alias in node.names
    }
    tools: dict[str, TauTool] = {}
    for item in index.list_items("ALL_TOOLS"):
        if not isinstance(item, ast.Name) or item.id not in imported:
            raise index.error_at(item, "Each tool must be a class that this file imports by name.")
        tool = _read_tool(checkout, *imported[item.id])
        if any(tool.function == other.function for other in tools.values()):
            raise index.error_at(item, f'An earlier tool is named "{tool.name}" too.')
        tools[tool.name] = tool
    return tools


def _read_tool(checkout: Checkout, module: str, class_name: str) -> TauTool:
    source = checkout.source(f"{module.replace('.', '/')}.py")
    found = _function(source, _method(source, class_name, "get_info"))
    return TauTool(
        name=found.name,
        description=found.description,
        schema=found.parameters,
        module=module,
        class_name=class_name,
        writes=may_write(_method(source, class_name, "invoke")),
    )


def _method(source: PythonFile, class_name: str, name: str) -> ast.FunctionDef:
    for node in source.tree.body:
        for member in node.body if isinstance(node, ast.ClassDef) and node.name == class_name else ():
            if isinstance(member, ast.FunctionDef) and member.name == name:
                return member
    raise source.error_at(None, f"The file has no class {class_name} with a method {name}.")


def _function(source: PythonFile, get_info: ast.FunctionDef) -> _ToolDescription:
    last = get_info.body[-1]
    if not isinstance(last, ast.Return) or last.value is None:
        raise source.error_at(get_info, "get_info must end by returning the tool's description.")
    try:
        function = msgspec.convert(source.literal(last.value), _ToolInfo).function
    except msgspec.ValidationError as error:
        raise source.error_at(last, f"This does not describe a function tool: {error}.") from None
    for _, message in schema_flaws(function.parameters):
        raise source.error_at(last, f"The tool's parameters cannot be used. {message}")
    return function
