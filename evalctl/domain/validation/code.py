"""Finding a Python tool's function, without running any of its file."""

import ast
import posixpath
from collections.abc import Iterator, Mapping

from evalctl.contract.errors import EvalctlError, Problem
from evalctl.contract.suggest import suggestion
from evalctl.domain.spec.tools import Tool
from evalctl.domain.tools.modules import SuiteModules
from evalctl.domain.tools.python_tools import PythonTool
from evalctl.domain.validation.place import Place
from evalctl.files.formats.python_imports import UNPARSABLE, local_imports, parse_python


def read_code(root: Place, tools: Mapping[int, Tool]) -> dict[str, PythonTool]:
    """The Python tools by name. Each file is read once, however many tools it holds."""
    found: dict[str, PythonTool] = {}
    folders: dict[str, SuiteModules] = {}
    programs: dict[str, tuple[ast.Module | None, dict[str, bytes]]] = {}
    for index, tool in tools.items():
        if tool.python is None:
            continue
        at = root / "tools" / index / "python"
        path, _, function = tool.python.rpartition(":")
        folder, file = posixpath.split(path := posixpath.normpath(path))
        if not file.endswith(".py") or file.count(".") > 1 or file == ".py" or not function.isidentifier():
            at.error("This must be a file and a function in it, as in tools.py:book_load.")
            continue
        try:
            tree, sources = programs[path] = programs.get(path) or _read_program(at, path)
        except EvalctlError as error:
            at.errors.extend(at.source.file_problems(at.keys, path, error))
            continue
        if tree is None:
            continue
        if fault := _function_fault(tree, function):
            at.error(f"{path} {fault}")
        modules = folders.setdefault(folder, SuiteModules(at.source.files.locate(path).parent))
        inside = {each[len(folder) :].lstrip("/"): content for each, content in sources.items()}
        found[tool.name] = PythonTool(tool.name, modules, file, function, inside)
    return found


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


def _function_fault(tree: ast.Module, function: str) -> str | None:
    bound = dict(_bindings(tree))
    node = bound.get(function)
    if node is None and "*" not in bound:
        return f'defines no "{function}".{suggestion(function, bound)}'
    if isinstance(node, ast.AsyncFunctionDef) and not node.decorator_list:
        return f"defines {function} with `async def`. A tool must be a plain function."
    if isinstance(node, ast.FunctionDef) and not node.decorator_list and not _takes_two(node.args):
        return f"defines {function} with other parameters than a tool has. Write {function}(world, args)."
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


def _takes_two(parameters: ast.arguments) -> bool:
    positional = len(parameters.posonlyargs) + len(parameters.args)
    enough = positional >= 2 or parameters.vararg is not None
    return enough and positional - len(parameters.defaults) <= 2 and None not in parameters.kw_defaults
