"""The domain format as types. The schemas that editors use are generated from them."""

from evalctl.domain.spec.domain import DomainFile, DomainSpec, Persona, Table, World
from evalctl.domain.spec.invariants import Invariant
from evalctl.domain.spec.tasks import CallExpect, Expect, ReferenceCall, Task
from evalctl.domain.spec.tools import Param, Tool

__all__ = [
    "CallExpect",
    "DomainFile",
    "DomainSpec",
    "Expect",
    "Invariant",
    "Param",
    "Persona",
    "ReferenceCall",
    "Table",
    "Task",
    "Tool",
    "World",
]
