"""Finding the function of a Python tool or check, without running any of its file."""

import ast
import posixpath
from collections.abc import Iterable, Iterator
from typing import TypeVar

from evalctl.contract.errors import EvalctlError, Problem
from evalctl.contract.suggest import suggestion
from evalctl.domain.python_checks.function import PythonCheck
from evalctl.domain.spec.invariants import Invariant
from evalctl.domain.spec.tasks import Task
from evalctl.domain.tools.modules import SuiteModules
from evalctl.domain.tools.python_tools import PythonTool
from evalctl.domain.tools.suite_function import SuiteFunction
from evalctl.domain.validation.outline import Outline
from evalctl.domain.validation.place import Place
from evalctl.files.document import Keys
from evalctl.files.formats.python_imports import UNPARSABLE, local_imports, parse_python

F = TypeVar("F", bound=SuiteFunction)

# By a function's role, an example of where one is, and the arguments that it is called with.
_CONVENTIONS = {"tool": ("tools.py:book_load", ("world", "args")), "check": ("checks.py:is_fair", ("trial",))}


def read_code(root: Place, outline: Outline) -> tuple[dict[str, PythonTool], dict[str, PythonCheck]]:
    """The Python tools by name, and the Python checks by their location, as in `checks.py:is_fair`."""
    finder, tools, checks = _FunctionFinder(), {}, {}
    for index, tool in outline.tools.items():
        at = root / "tools" / index / "python"
        if tool.python is not None and (code := finder.find(at, tool.python, PythonTool, tool.name)):
            tools[tool.name] = code
    for keys, location in check_locations(outline.invariants.items(), outline.tasks.items()):
        if check := finder.find(root / keys, location, PythonCheck, location):
            checks[location] = check
    return tools, checks


def check_locations(
    invariants: Iterable[tuple[int, Invariant]], tasks: Iterable[tuple[int, Task]]
) -> Iterator[tuple[Keys, str]]:
    """Each Python check that these numbered items name, with the way to it from the top of the domain."""
    for index, invariant in invariants:
        if invariant.python is not None:
            yield ("invariants", index, "python"), invariant.python
    for index, task in tasks:
        for keys, expect in task.expect.parts(("tasks", index, "expect")):
            yield from (((*keys, *inner), location) for inner, location in expect.python_checks)


class _FunctionFinder:
    """Finds a domain's functions. Each file is read once, and the files of one folder share their imports."""

    def __init__(self) -> None:
        self._folders: dict[str, SuiteModules] = {}
        self._programs: dict[str, tuple[ast.Module | None, dict[str, bytes]]] = {}

    def find(self, at: Place, location: str, kind: type[F], name: str) -> F | None:
        path, _, function = location.rpartition(":")
        folder, file = posixpath.split(path := posixpath.normpath(path))
        if not file.endswith(".py") or file.count(".") > 1 or file == ".py" or not function.isidentifier():
            at.error(f"This must be a file and a function in it, as in {_CONVENTIONS[kind.role][0]}.")
            return None
        try:
            tree, sources = self._programs[path] = self._programs.get(path) or _read_program(at, path)
        except EvalctlError as error:
            at.errors.extend(at.source.file_problems(at.keys, path, error))
            return None
        if tree is None:
            return None
        if fault := _function_fault(tree, function, kind.role):
            at.error(f"{path} {fault}")
        modules = self._folders.setdefault(folder, SuiteModules(at.source.files.locate(path).parent))
        inside = {each[len(folder) :].lstrip("/"): content for each, content in sources.items()}
        return kind(name, modules, file, function, inside)


def _read_program(at: Place, path: str) -> tuple[ast.Module | None, dict[str, bytes]]:
    """The file's tree, and the content of it and of what it imports."""
    files = at.source.files
    files.read_bytes(path)
    sources = local_imports(path, lambda other: files.read_bytes(other) if at.source.exists(other) else None)
    trees = {each: _parse(at, each, content) for each, content in sources.items()}
    return trees[path], sources


def _parse(at: Place, path: str, content: bytes) -> ast.Module | None:
    try:
        return parse_python(content, path)
    except UNPARSABLE as error:
        cause = error.msg if isinstance(error, SyntaxError) else str(error) or "it nests too deeply"
        line = getattr(error, "lineno", None) or None
        at.errors.append(Problem(at.source.files.name(path), line, "", f"This is not Python: {cause}."))
        return None


def _function_fault(tree: ast.Module, function: str, role: str) -> str | None:
    bound, (_, arguments) = dict(_bindings(tree)), _CONVENTIONS[role]
    node = bound.get(function)
    if node is None and "*" not in bound:
        return f'defines no "{function}".{suggestion(function, bound)}'
    if isinstance(node, ast.AsyncFunctionDef) and not node.decorator_list:
        return f"defines {function} with `async def`. A {role} must be a plain function."
    if (
        isinstance(node, ast.FunctionDef)
        and not node.decorator_list
        and not _takes(node.args, len(arguments))
    ):
        wanted = f"{function}({', '.join(arguments)})"
        return f"defines {function} with other parameters than a {role} has. Write {wanted}."
    return None


def _bindings(scope: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """The names that a module binds, in order."""
    pending = list(ast.iter_child_nodes(scope))[::-1]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name, node
        elif isinstance(node, ast.alias):
            yield node.asname or node.name, node
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id, node
        else:
            pending += list(ast.iter_child_nodes(node))[::-1]


def _takes(parameters: ast.arguments, count: int) -> bool:
    positional = len(parameters.posonlyargs) + len(parameters.args)
    enough = positional >= count or parameters.vararg is not None
    return enough and positional - len(parameters.defaults) <= count and None not in parameters.kw_defaults
