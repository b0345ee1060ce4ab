"""Choosing a remedy by trying it: the text that is offered is the text that was graded."""

import json
import re
from collections.abc import Sequence
from copy import copy
from typing import Any

import msgspec
from msgspec import structs

from evalctl.domain.audit.audited_task import AuditedTask
from evalctl.domain.audit.mutant_trial import MutantTrial, failures
from evalctl.domain.audit.remedies import Remedies, Remedy
from evalctl.domain.episode import Episode
from evalctl.domain.grading.grader import grade
from evalctl.domain.spec.tasks import Expect, Task
from evalctl.files.formats.yaml_reader import parse_yaml

_LISTS = ("state", "called", "not_called")
_WORD = re.compile(r"(?!(?:true|false|null|yes|no|on|off)$)[a-z_$][\w.+-]*", re.ASCII | re.IGNORECASE)


class RemedyChooser:
    """`allowed` are the trials of other correct agents, which a suggestion should leave passing."""

    def __init__(self, audited: AuditedTask, allowed: Sequence[MutantTrial]) -> None:
        self._audited, self._allowed = audited, allowed
        self._remedies = Remedies(audited, allowed)

    def suggest(self, kind: str, trials: Sequence[MutantTrial]) -> str | None:
        """The first remedy that fails all of `trials` and no correct agent, or else the fewest."""
        working: dict[str, int] = {}
        for remedy in self._remedies.of(kind, trials):
            text = _spelled(remedy, self._audited.task.expect)
            task = _pasted(text, self._audited.task)
            if _fails(self._audited.reference, task) or not all(_fails(one.episode, task) for one in trials):
                continue
            working[text] = sum(_fails(one.episode, task) for one in self._allowed)
            if not working[text]:
                break
        return min(working, key=working.__getitem__, default=None)


def _fails(episode: Episode, task: Task) -> bool:
    """`expect` has no effect on how an episode goes, so it need only be graded again."""
    regraded = copy(episode)
    regraded.task = task
    return bool(failures(grade(regraded)))


def _spelled(remedy: Remedy, expect: Expect) -> str:
    [(key, value)] = remedy.items()
    body = "".join(f"\n    - {_flow(entry)}" for entry in value) if key in _LISTS else f" {_flow(value)}"
    how = f"Add the key `{key}` to the task's `expect`."
    if key in _LISTS and getattr(expect, key):
        how = f"The task has `{key}` already. Keep its entries, and add this after them."
    return f"# {how}\nexpect:\n  {key}:{body}\n"


def _flow(value: Any) -> str:
    """YAML on one line, in which only plain words go without quotes."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, str) and _WORD.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=not str(value).isprintable())


def _pasted(text: str, task: Task) -> Task:
    written = parse_yaml(text, "suggestion").value["expect"]
    added = msgspec.convert(written, Expect)
    merged = {
        key: getattr(task.expect, key) + getattr(added, key) if key in _LISTS else getattr(added, key)
        for key in written
    }
    return structs.replace(task, expect=structs.replace(task.expect, **merged))
