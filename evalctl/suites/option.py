"""How an option of a run is declared: as one field of a class, which is called its group.

    class ExecutionOptions(OptionGroup):
        retries: int | None = option("--retries", value="N", parse=whole_number, help="Tries of each call.")

From that come the flag, the keyword of `evalctl.run` with its check, what a resume inherits and what a Dask
worker receives. The option fits every kind of suite, unless some kinds list its group as their own.
"""

import os
from collections.abc import Callable
from typing import Any, ClassVar, Literal, NoReturn, dataclass_transform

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
    return Option(field="", names=names, default=default, **facts)


@dataclass_transform(kw_only_default=True, frozen_default=True)
class OptionGroup:
    """A frozen record of options, made from keywords. A field is an `option(...)`, or has a plain default.

    It behaves as a frozen dataclass. Those compile methods for each class, which every verb would wait for.
    Groups combine by inheritance, and the fields of the last base come first.
    """

    _defaults: ClassVar[dict[str, Any]] = {}
    _options: ClassVar[dict[str, Option]] = {}

    def __init_subclass__(cls) -> None:
        bases = [base for base in reversed(cls.__mro__[1:]) if issubclass(base, OptionGroup)]
        cls._defaults = {name: default for base in bases for name, default in base._defaults.items()}
        cls._options = declared(*bases)
        for name, annotation in cls.__annotations__.items():
            default = getattr(cls, name)
            if isinstance(default, Option):
                cls._options[name] = structs.replace(default, field=name, type=annotation)
                default = default.default
            cls._defaults[name] = default

    def __init__(self, **values: Any) -> None:
        if unknown := values.keys() - self._defaults.keys():
            raise TypeError(f"{type(self).__name__} has no field {min(unknown)}")
        vars(self).update(self._defaults | values)
        self.__post_init__()

    def __post_init__(self) -> None:
        """A group raises here if its values do not go together."""

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is frozen")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))


def declared(*groups: type[OptionGroup]) -> dict[str, Option]:
    """The options of some groups, by the names of their fields."""
    return {name: each for group in groups for name, each in group._options.items()}
