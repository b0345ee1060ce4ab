"""A tool that is ready to be called, however it was written."""

from datetime import datetime
from functools import cached_property
from typing import Any

from evalctl.domain.spec.tools import Tool
from evalctl.domain.tools.calls import ToolError, ToolSchema
from evalctl.domain.tools.input_schema import SchemaChecker, params_of
from evalctl.domain.tools.ops import run_ops
from evalctl.domain.tools.params import coerce_all, object_schema
from evalctl.domain.tools.python_tools import PythonTool
from evalctl.domain.world.tables import TrialWorld
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import copied, shown


class MockTool:
    """A tool that is ready to be called, whether it is written as ops or in Python."""

    def __init__(self, spec: Tool, code: PythonTool | None) -> None:
        self.spec, self.code = spec, code
        self.params = params_of(spec)

    def schema(self) -> ToolSchema:
        written = self.spec.input_schema
        schema = object_schema(self.spec.params) if written is None else written
        return ToolSchema(self.spec.name, self.spec.description, copied(schema))

    def accept(self, sent: Any, clock: datetime | None) -> Scope:
        """The scope of a call with these arguments. Raises ToolError if they do not fit."""
        if not isinstance(sent, dict):
            raise ToolError(f"The arguments must be a JSON object, not {shown(sent)}.")
        if self._checker is None:
            return Scope(clock, self.params, coerce_all(self.params, sent, Scope(clock)))
        self._checker.check(sent)
        return Scope(clock, self.params, sent)

    def run(self, world: TrialWorld, scope: Scope) -> Any:
        """The result, which shares nothing with the world. Whatever is raised, the world is unchanged."""
        with world.transaction("agent") as transaction:
            if self.code is not None:
                return self.code.run(transaction, scope.args, scope.clock)
            return run_ops(self.spec, transaction, scope)

    @cached_property
    def _checker(self) -> SchemaChecker | None:
        return None if self.spec.input_schema is None else SchemaChecker(self.spec.input_schema)
