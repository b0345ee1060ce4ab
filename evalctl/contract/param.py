"""The declaration of one parameter of a verb."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct


class VerbParam(Struct, frozen=True, kw_only=True):
    """A flag, or with no `names` an argument. It reaches the verb's handler as the keyword `field`.

    A flag with no `value` is a switch. `parse` takes the flag's name and its text. `echo` gives the text
    to repeat in an offered command, or None to leave the flag out. Given twice, a flag
    accumulates if it `repeats` and is refused if it is taken `once`; otherwise its last value wins.
    One that `spreads` also takes the words after its value, as far as the verb's arguments do not need them.
    """

    field: str
    names: tuple[str, ...] = ()
    value: str | None = None
    help: str
    parse: Callable[[str, str], Any] | None = None
    echo: Callable[[str], str | None] | None = None
    choices: tuple[str, ...] = ()
    repeats: bool = False
    spreads: bool = False
    once: bool = False
    required: bool = False
    free_text: bool = False

    @property
    def label(self) -> str:
        return self.names[0] if self.names else self.value or ""

    @property
    def usage(self) -> str:
        """`SUITE`, `[RUN...]` or `[--format html|json]`."""
        value = ("|".join(self.choices) if self.names else "") or self.value
        shown = " ".join(filter(None, [*self.names[:1], value])) + "..." * (self.repeats and not self.names)
        return shown if self.required else f"[{shown}]"


def flag(*names: str, field: str | None = None, **facts: Any) -> VerbParam:
    """A flag. `--dry-run` reaches the handler as `dry_run`, unless `field` names another keyword."""
    return VerbParam(field=field or names[0].removeprefix("--").replace("-", "_"), names=names, **facts)


def argument(value: str, *, field: str | None = None, **facts: Any) -> VerbParam:
    """An argument. `SUITE` reaches the handler as `suite`, unless `field` names another keyword."""
    return VerbParam(field=field or value.lower(), value=value, **facts)
