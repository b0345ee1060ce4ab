"""The files of one environment in a checkout."""

import ast
import os
import re
from pathlib import Path
from typing import Any

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.contract.suggest import unknown
from evalctl.domain.world.values import NotJson, plain
from evalctl.files.formats.python_imports import UNPARSABLE, imports_from_root, parse_python
from evalctl.files.formats.rows import parse_rows
from evalctl.files.text import decode, read_bytes, unusable

_ENVS = "tau_bench/envs"
_DATA_FILE = re.compile(r"[\w-]+\.json")


class PythonFile:
    """A parsed Python file. `name` is what errors call it."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        try:
            self.tree = parse_python(content, name)
        except UNPARSABLE as error:
            cause = error.msg if isinstance(error, SyntaxError) else str(error) or "it nests too deeply"
            raise unusable(name, f"This is not Python: {cause}.", getattr(error, "lineno", None)) from None

    def error_at(self, node: ast.AST | None, message: str) -> EvalctlError:
        return unusable(self.name, message, getattr(node, "lineno", None))

    def list_items(self, prefix: str) -> list[ast.expr]:
        """The items of the list that the file assigns to a name that starts so."""
        statements = [
            statement
            for statement in self.tree.body
            if not isinstance(statement, ast.Import | ast.ImportFrom)
            and any(isinstance(n, ast.Name) and n.id.startswith(prefix) for n in ast.walk(statement))
        ]
        match statements:
            case [ast.Assign(value=ast.List(elts=items)) | ast.AnnAssign(value=ast.List(elts=items))] if (
                items
            ):
                return items
        message = f"The file must set {prefix} once, to a list that is written out and not empty."
        raise self.error_at(statements[-1] if statements else None, message)

    def literal(self, node: ast.expr) -> Any:
        try:
            return plain(ast.literal_eval(node))
        except (*UNPARSABLE, NotJson, TypeError):
            message = "This must be JSON data that is written out, because the import runs no code."
            raise self.error_at(node, message) from None


class Checkout:
    """One environment in a checkout of tau-bench.

    Paths are relative to the checkout. `env` is the folder of the chosen environment.
    """

    def __init__(self, root: Path, env: str) -> None:
        self.root, self.env_name, self.env = root, env, f"{_ENVS}/{env}"
        if not os.path.isdir(root / self.env):
            raise self._not_a_checkout()

    def name(self, path: str) -> str:
        return str(self.root / path)

    def read(self, path: str) -> bytes:
        if not Path(os.path.realpath(self.root / path)).is_relative_to(os.path.realpath(self.root)):
            raise unusable(self.name(path), "This is a link that leads out of the checkout.")
        return read_bytes(self.root / path, self.name(path))

    def text(self, path: str) -> str:
        return decode(self.read(path), self.name(path))

    def source(self, path: str) -> PythonFile:
        return PythonFile(self.name(path), self.read(path))

    def tasks(self, split: str) -> PythonFile:
        splits = [file.stem.removeprefix("tasks_") for file in (self.root / self.env).glob("tasks_*.py")]
        path = f"{self.env}/tasks_{split}.py"
        if splits and split not in splits:
            message = f'--split: {self.env_name} has no split "{split}", as there is no {self.name(path)}.'
            raise unknown(Code.CASE_INVALID, message, split, splits, flag="--split")
        return self.source(path)

    def tables(self) -> dict[str, str]:
        """The text of each file that the environment's loader names, under the file's stem."""
        loader = self.source(f"{self.env}/data/__init__.py")
        texts = (node.value for node in ast.walk(loader.tree) if isinstance(node, ast.Constant))
        files = sorted({text for text in texts if isinstance(text, str) and _DATA_FILE.fullmatch(text)})
        if not files:
            raise loader.error_at(None, "The file names no .json file, so the tables cannot be found.")
        return {file.removesuffix(".json"): self._table(f"{self.env}/data/{file}") for file in files}

    def code(self, entries: list[str]) -> dict[str, bytes]:
        """These files and what they import, but no `__init__.py`: those bring in the model clients."""

        def read(path: str) -> bytes | None:
            wanted = path.startswith("tau_bench/") and not path.endswith("/__init__.py")
            return self.read(path) if wanted and os.path.isfile(self.root / path) else None

        return {f"{_ENVS}/tool.py": self.read(f"{_ENVS}/tool.py")} | imports_from_root(entries, read)

    def _table(self, path: str) -> str:
        text = self.text(path)
        if parse_rows(text, self.name(path)).keys is None:
            raise unusable(self.name(path), "This must be a JSON object from key to row.", 1)
        return text

    def _not_a_checkout(self) -> EvalctlError:
        cause = "There is no such directory."
        if os.path.isdir(self.root / "src/tau2"):
            cause += " This looks like tau2-bench, which has another format."
        hint = "Give the top directory of a checkout of sierra-research/tau-bench (version 1)."
        return unusable(self.name(self.env), cause).amend(hint=hint)
