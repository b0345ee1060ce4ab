"""The files of the Claude Code plugin."""

from pathlib import Path

from evalctl.files.shipped import SHIPPED

PLUGIN = SHIPPED / "robot-docs"
PLUGIN_FOLDERS = ("skills", "agents")


def plugin_files() -> list[Path]:
    return [file for folder in PLUGIN_FOLDERS for file in sorted((PLUGIN / folder).rglob("*.md"))]
