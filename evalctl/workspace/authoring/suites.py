"""A new, empty suite."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.files.editing import create_directory, exclusively
from evalctl.files.formats.json_reader import parse_json
from evalctl.files.store import write_json
from evalctl.files.suite_files import SuiteFiles
from evalctl.workspace.spec.formats import SUITE_FILE

CASES_FILE = "cases.jsonl"
FIXTURES = "fixtures"

_RUNNER = {
    "argv": None,
    "command": None,
    "cwd": None,
    "timeout_seconds": 30,
    "max_output_bytes": 2**20,
    "env_allowlist": ["PATH", "HOME"],
    "redact_env_values": [],
    "redact_patterns": [],
}


def add_suite(directory: Path, program: dict[str, Any], hide_expect: bool) -> bool:
    """False if the same suite is there already."""
    wanted = {"name": directory.name, "cases": CASES_FILE, "runner": _RUNNER | program, "scorers": []}
    written = {**wanted, "hide_expect": True} if hide_expect else wanted
    directory.parent.mkdir(parents=True, exist_ok=True)
    with exclusively(directory.parent):
        if not os.path.lexists(directory):
            create_directory(directory, partial(_fill, written))
            return True
    if _stored(directory) != written:
        raise EvalctlError(
            Code.RUN_CONFLICT,
            f"{directory} already exists, with other content.",
            "Choose another name, or edit that suite's files.",
        )
    return False


def _fill(written: dict[str, Any], directory: Path) -> None:
    (directory / FIXTURES).mkdir(parents=True)
    (directory / CASES_FILE).touch()
    write_json(directory / SUITE_FILE, written, durable=True)


def _stored(directory: Path) -> Any:
    if not os.path.isfile(directory / SUITE_FILE):
        return None
    files = SuiteFiles(directory)
    return parse_json(files.read_text(SUITE_FILE), files.name(SUITE_FILE))
