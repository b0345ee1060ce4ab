"""The folder that holds the README, `docs/`, `robot-docs/` and `schemas/`, in a wheel or a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# pyproject.toml puts them there, under the names that they have in the repository.
_IN_A_WHEEL = _PACKAGE / "_shipped"

SHIPPED = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else _PACKAGE.parent
