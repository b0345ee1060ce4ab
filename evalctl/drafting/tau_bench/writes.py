"""Whether a tool may change the data that it is given, judged from its source. In doubt, it may."""

import ast
from collections import Counter

_MUTATORS = {"add", "append", "clear", "discard", "extend", "insert", "pop", "popitem", "remove"}
_MUTATORS |= {"reverse", "setdefault", "sort", "update"}
_NEW_CONTAINERS = ast.List | ast.Dict | ast.Set | ast.ListComp | ast.DictComp | ast.SetComp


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
