"""An environment's tools, from the classes that its `ALL_TOOLS` lists, and whether each may write."""

import ast
import re
from collections import Counter
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from evalctl.domain.spec.tools import TOOL_NAME
from evalctl.domain.tools.input_schema import schema_flaws
from evalctl.drafting.tau_bench.checkout import Checkout, PythonFile

HAND_OFF = "transfer_to_human_agents"

_MUTATORS = {"add", "append", "clear", "discard", "extend", "insert", "pop", "popitem", "remove"}
_MUTATORS |= {"reverse", "setdefault", "sort", "update"}
_NEW_CONTAINERS = ast.List | ast.Dict | ast.Set | ast.ListComp | ast.DictComp | ast.SetComp


class _ToolDescription(Struct, frozen=True):
    """A tool as tau-bench describes it to a model."""

    name: Annotated[str, Meta(pattern=rf"^{TOOL_NAME}\Z")]
    description: str
    parameters: dict[str, Any]


class _ToolInfo(Struct, frozen=True):
    """What a tool's `get_info` returns."""

    function: _ToolDescription


class TauTool:
    """One of an environment's tools, read from the class `class_name` in `module`.

    It `writes` unless its source shows that it only reads. `function` is its name in the domain's adapter.
    """

    def __init__(self, checkout: Checkout, module: str, class_name: str) -> None:
        self.module, self.class_name = module, class_name
        self.file = f"{module.replace('.', '/')}.py"
        source = checkout.source(self.file)
        found = _function(source, _method(source, class_name, "get_info"))
        self.name, self.description, self.parameters = found.name, found.description, found.parameters
        self.function = "call_" + re.sub(r"\W", "_", self.name)
        self.writes = may_write(_method(source, class_name, "invoke"))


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
        tool = TauTool(checkout, *imported[item.id])
        if any(tool.function == other.function for other in tools.values()):
            raise index.error_at(item, f'An earlier tool is named "{tool.name}" too.')
        tools[tool.name] = tool
    return tools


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


def may_write(invoke: ast.FunctionDef) -> bool:
    """False if it changes only containers that it built itself, and hands `data` to no other function."""
    nodes = list(ast.walk(invoke))
    own = _own_containers(nodes)
    changed = (target for node in nodes if (target := _changed(node)) is not None)
    return any(_root(target) not in own for target in changed)


def _own_containers(nodes: list[ast.AST]) -> set[str]:
    bound = Counter(n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    built = Counter(
        target.id
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.value, _NEW_CONTAINERS)
        for target in node.targets
        if isinstance(target, ast.Name)
    )
    return {name for name in built if built[name] == bound[name]}


def _changed(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.Subscript(value=container, ctx=ast.Store() | ast.Del()):
            return container
        case ast.Call(func=ast.Attribute(value=container, attr=method)) if method in _MUTATORS:
            return container
        case ast.Call(args=args, keywords=keywords):
            given = [*args, *(keyword.value for keyword in keywords)]
            return next((each for each in given if isinstance(each, ast.Name) and each.id == "data"), None)
    return None


def _root(node: ast.expr) -> str | None:
    while isinstance(node, ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None
