"""Whether a domain's numbers count cents, which the agent says as whole units."""

import re
from decimal import Decimal
from functools import cached_property, lru_cache

from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.episode import Episode
from evalctl.domain.speech.mentions import text_of
from evalctl.domain.validation.names import find_param

# As in `amount_cents`, `priceCents` or "in cents", and not in "50 cents a mile".
_CENTS = re.compile(r"(?<![0-9] )(?:(?<![A-Za-z])[cC]|(?<=[a-z])C)ents(?![a-z])|[mM]inor[ _]?[uU]nits?")


def speaks_of_cents(text: str) -> bool:
    return ("ents" in text or "inor" in text) and _CENTS.search(text) is not None


def in_units(cents: Decimal) -> Decimal:
    return Decimal(f"{cents:f}e-2")


@lru_cache(maxsize=16)
def tool_descriptions(compiled: CompiledDomain) -> str:
    """All that the agent is told of its tools."""
    return text_of([[tool.spec.description, tool.schema().input_schema] for tool in compiled.tools.values()])


class Units:
    """What one trial's agent was told about the unit of its numbers."""

    def __init__(self, episode: Episode) -> None:
        self._episode = episode

    @cached_property
    def may_be_cents(self) -> bool:
        return speaks_of_cents(self._episode.system) or speaks_of_cents(
            tool_descriptions(self._episode.compiled)
        )

    def of_argument(self, tool: str, name: str, value: float) -> set[Decimal]:
        """The amounts that an argument's value can stand for."""
        number = Decimal(str(value)).copy_abs()
        param = find_param(self._episode.compiled.tools[tool].params, name)
        if speaks_of_cents(f"{name} {getattr(param, 'description', '')}"):
            return {in_units(number)}
        return {number, in_units(number)} if self.may_be_cents else {number}
