"""Where the README, `docs/` and `robot-docs/` are: inside an installed package, or beside a checkout's."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[2]
# pyproject.toml puts them there, under the names that they have in the repository.
_IN_A_WHEEL = _PACKAGE / "_shipped"

ROOT = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else _PACKAGE.parent
PLUGIN = ROOT / "robot-docs"
PLUGIN_FOLDERS = ("skills", "agents")


def plugin_files() -> list[Path]:
    return [file for folder in PLUGIN_FOLDERS for file in sorted((PLUGIN / folder).rglob("*.md"))]
