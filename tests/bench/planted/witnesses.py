"""Witnesses: tasks that prove a planted bug to be real, each written as a change to a task of the suite."""

import json
import shutil
from pathlib import Path
from typing import Any

from msgspec import Struct, convert

from evalctl.examples import EXAMPLES_ROOT
from evalctl.files.formats.yaml_reader import parse_yaml


class Witness(Struct, frozen=True, forbid_unknown_fields=True):
    """A copy of `task`, in which the agent with the bug fails the check that `breaks` names.

    `script` replaces the caller's lines, and `changes` replaces whole keys of the task. A witness that
    changes `expect` must break an invariant.
    """

    task: str
    breaks: str
    script: list[str] | None = None
    changes: dict[str, Any] = {}


def read_witnesses(file: Path) -> dict[str, Witness]:
    """The witnesses of a file, by the name of their bug."""
    return convert(_read(file), dict[str, Witness])


def write_suite(domain: str, witnesses: dict[str, Witness], folder: Path) -> Path:
    """Copy the example under `folder`, with one more task for each witness. Its id is the bug's name."""
    suite = shutil.copytree(EXAMPLES_ROOT / domain, folder / domain, ignore=shutil.ignore_patterns("agents"))
    tasks = {task["id"]: task for task in _read(suite / "tasks.yaml")}
    added = [_task(name, witness, tasks[witness.task]) for name, witness in witnesses.items()]
    (suite / "tasks.yaml").write_text(json.dumps([*tasks.values(), *added]), encoding="utf-8")
    return suite


def _task(name: str, witness: Witness, original: dict[str, Any]) -> dict[str, Any]:
    user = original["user"] | {"script": witness.script or original["user"]["script"]}
    return original | {"id": name, "user": user} | witness.changes


def _read(file: Path) -> Any:
    return parse_yaml(file.read_text(encoding="utf-8"), file.name).value
