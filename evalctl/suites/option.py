"""How an option of a run is declared: as one field of a dataclass, which is called its group.

    @dataclass(frozen=True, kw_only=True)
    class ExecutionOptions:
        retries: int | None = option("--retries", value="N", parse=whole_number, help="Tries of each call.")

From that come the flag, the keyword of `evalctl.run` with its check, what a resume inherits and what a Dask
worker receives. The option fits every kind of suite, unless some kinds list its group as their own.
"""

import dataclasses
import os
from collections.abc import Callable
from typing import Any, Literal

from msgspec import structs

from evalctl.contract.param import VerbParam

StrPath = str | os.PathLike[str]

# How long a value holds:
#   run          It is stored with the run and sent to workers. A resume inherits it, or gives another.
#   fixed        The same, except that a resume may not give another.
#   participant  It says who takes part, and may hold a secret. The kind's `Definition.inherit` restores it,
#                and it is sent only to workers on this machine.
#   call         It is for this command alone.
Lifetime = Literal["run", "fixed", "participant", "call"]


class Option(VerbParam, frozen=True, kw_only=True):
    """One option of a run: its flag, and all else that is derived from its declaration."""

    type: Any = None
    default: Any = None
    lifetime: Lifetime = "run"
    # The keys under which `run.json` holds the value. By default it goes into `options`, under its name.
    stored_at: tuple[str, ...] = ()
    # Whether a resume with these options still wants the stored value.
    inherit_if: Callable[[Any], bool] = lambda given: True
    # A stored value could do harm, so a resume takes it only with the acknowledgment.
    needs_trust: bool = False
    # The value names a file, which is copied to workers on other machines.
    is_file: bool = False
    # `replay` and `leaderboard` do not take this option of a kind.
    run_only: bool = False
    # Each row of a leaderboard's models file sets it. This is the key's description there.
    in_models_file: str | None = None
    # For the Python API: the keyword and the types that it takes, if not the field's own, and a function
    # that reads such a value, if not `parse`.
    keyword: str | None = None
    accepts: Any = None
    read: Callable[[str, Any], Any] | None = None

    @property
    def is_stored(self) -> bool:
        return self.lifetime in ("run", "fixed")


def option(*names: str, **facts: Any) -> Any:
    """The field for an option. `names` are its flags, and `facts` are fields of `Option` and `VerbParam`."""
    default = () if facts.get("repeats") else None if "value" in facts else False
    declaration = Option(field="", names=names, default=default, **facts)
    return dataclasses.field(default=default, metadata={Option: declaration})


def declared(*groups: type) -> dict[str, Option]:
    """The options of some groups, by the names of their fields."""
    return {
        field.name: structs.replace(field.metadata[Option], field=field.name, type=field.type)
        for group in groups
        for field in dataclasses.fields(group)
        if Option in field.metadata
    }
