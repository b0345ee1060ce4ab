"""Reads an expression, and refuses the parts of Python that are not in the language."""

import ast
import inspect
import warnings
from functools import lru_cache

from evalctl.contract.suggest import suggestion
from evalctl.contract.words import clip
from evalctl.domain.expressions.budget import MAX_NUMBER_BITS, ExpressionError
from evalctl.domain.expressions.functions import FUNCTIONS, METHODS
from evalctl.domain.expressions.operators import OPERATORS

MAX_LENGTH = 10_000
MAX_NESTING = 50

_NODES = (
    *OPERATORS,
    *(ast.Constant, ast.Name, ast.Attribute, ast.Subscript, ast.Slice, ast.Load, ast.Store),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.And, ast.Or, ast.Compare, ast.IfExp),
    *(ast.List, ast.Tuple, ast.Set, ast.Dict, ast.JoinedStr, ast.FormattedValue),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.comprehension),
    *(ast.Call, ast.keyword, ast.Lambda, ast.arguments, ast.arg),
)


@lru_cache(maxsize=4096)
def parse(source: str) -> ast.expr:
    """Raises ExpressionError. An expression may span lines without brackets of its own."""
    if len(source) > MAX_LENGTH:
        raise ExpressionError(f"An expression may have {MAX_LENGTH:,} characters at most.")
    try:
        with warnings.catch_warnings(action="ignore"):  # '\d' is a pattern's, and no bad escape.
            tree = ast.parse(f"({source}\n)", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = getattr(error, "msg", "it is nested too deeply").rstrip(".?")
        raise ExpressionError(f"This is not an expression in Python's syntax: {cause}.") from None
    if isinstance(tree, ast.Tuple):
        raise ExpressionError(
            "This must be one expression. Join conditions with `and`, and write a list in []."
        )
    _check(tree, None, 0)
    return tree


def _check(node: ast.AST, parent: ast.AST | None, depth: int) -> None:
    if depth > MAX_NESTING:
        raise ExpressionError(f"An expression may nest {MAX_NESTING} levels at most.")
    if not isinstance(node, _NODES) or not _is_plain(node, parent):
        spelled = ast.unparse(node) or ast.unparse(parent or node)
        raise ExpressionError(f"`{clip(spelled.strip(), 80)}` is Python that an expression cannot use.")
    if isinstance(node, ast.Call):
        _check_callee(node.func)
        _check_arguments(node)
    for child in ast.iter_child_nodes(node):
        _check(child, node, depth + 1)


def _is_plain(node: ast.AST, parent: ast.AST | None) -> bool:
    """Whether a kind of node that is allowed has none of its rarer forms."""
    match node:
        case ast.Constant(int() as value):
            return value.bit_length() <= MAX_NUMBER_BITS
        case ast.Constant(value):
            return value is None or (isinstance(value, str | float) and value != float("inf"))
        case ast.keyword(name):
            return name is not None
        case ast.comprehension(target, _, _, is_async):
            return not is_async and all(
                isinstance(part, ast.Name | ast.Tuple | ast.Store) for part in ast.walk(target)
            )
        case ast.Lambda(arguments):
            is_key = isinstance(parent, ast.keyword) and parent.arg == "key"
            return is_key and len(arguments.args) == 1 and len(list(ast.iter_child_nodes(arguments))) == 1
        case ast.Call(callee):
            return isinstance(callee, ast.Name | ast.Attribute)
        case ast.FormattedValue(_, conversion):
            return conversion == -1
    return True


def _check_arguments(call: ast.Call) -> None:
    if isinstance(call.func, ast.Attribute):
        function, given = METHODS[call.func.attr], [call.func.value, *call.args]
    else:
        function, given = FUNCTIONS[ast.unparse(call.func)], call.args
    try:
        inspect.signature(function).bind(*given, **{each.arg: each for each in call.keywords if each.arg})
    except TypeError as error:
        raise ExpressionError(f"`{clip(ast.unparse(call), 80)}` cannot be called so: {error}.") from None


def _check_callee(callee: ast.expr) -> None:
    if isinstance(callee, ast.Name) and callee.id not in FUNCTIONS:
        advice = suggestion(callee.id, FUNCTIONS) or f" The functions are {', '.join(FUNCTIONS)}."
        raise ExpressionError(f'There is no function "{callee.id}".{advice}')
    if isinstance(callee, ast.Attribute) and callee.attr not in METHODS:
        advice = suggestion(callee.attr, METHODS) or f" The methods are {', '.join(METHODS)}."
        raise ExpressionError(f'There is no method "{callee.attr}".{advice}')
