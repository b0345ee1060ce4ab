"""Everything that can be found wrong with a domain without running it."""

from evalctl.domain.validation.domain import validate

__all__ = ["validate"]
