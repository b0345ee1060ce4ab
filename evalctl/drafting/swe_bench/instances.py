"""Reads a file of SWE-bench instances, and makes a case of each whose repository is at hand."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field

from evalctl.contract.errors import Problem, invalid
from evalctl.drafting.git.commits import title_of
from evalctl.drafting.git.paths import files_to_run
from evalctl.drafting.patch_suite import PatchCase
from evalctl.files.document import spell_path
from evalctl.files.formats.json_reader import parse_json, parse_json_lines
from evalctl.files.limits import MAX_PROBLEMS
from evalctl.files.shape import flaws
from evalctl.files.text import decode, read_bytes
from evalctl.payloads.imports import LeftOut
from evalctl.runs.names import is_safe_id
from evalctl.workspace.spec.formats import Text
from evalctl.workspace.trees.git import GitFailed, Repository

_TEST_LISTS = ("FAIL_TO_PASS", "PASS_TO_PASS")
_WRITTEN_FILE = re.compile(r"^\+\+\+ b/([^\t\r\n]+)", re.MULTILINE)


class Instance(Struct, frozen=True, kw_only=True):
    """The keys of a SWE-bench instance that a case needs. `patch` is the fix."""

    instance_id: Text
    repo: Annotated[str, Meta(pattern=r"^\w[\w.-]*(/\w[\w.-]*)?$")]
    base_commit: Annotated[str, Meta(pattern="^[0-9a-f]{7,64}$")]
    problem_statement: Text
    patch: str = ""
    test_patch: str
    fail_to_pass: tuple[Text, ...] = field(name="FAIL_TO_PASS")
    pass_to_pass: tuple[Text, ...] = field(name="PASS_TO_PASS")


def read_instances(file: Path) -> dict[str, Instance]:
    """By id. The file is JSON Lines, or one JSON list."""
    name, instances, problems = str(file), dict[str, Instance](), list[Problem]()
    for line, keys, record in _records(decode(read_bytes(file, name), name), name):
        for key in _TEST_LISTS if isinstance(record, dict) else ():
            if isinstance(record.get(key), str):
                with suppress(ValueError):
                    record[key] = json.loads(record[key])
        if not (found := flaws(record, Instance, keys)):
            instance = msgspec.convert(record, Instance)
            if instance.instance_id in instances or not is_safe_id(instance.instance_id):
                found = [
                    ((*keys, "instance_id"), "Give each its own id, of letters, digits, '.', '_' and '-'.")
                ]
            instances[instance.instance_id] = instance
        problems += [Problem(name, line, spell_path(at), message) for at, message in found]
    if problems or not instances:
        raise invalid(problems[:MAX_PROBLEMS] or [Problem(name, None, "", "There is no instance in it.")])
    return instances


def _records(text: str, name: str) -> Iterator[tuple[int | None, tuple[int, ...], Any]]:
    if text.lstrip().startswith("["):
        yield from ((None, (index,), record) for index, record in enumerate(parse_json(text, name)))
    else:
        yield from ((line, (), record) for line, record in parse_json_lines(text, name))


def case_of(instance: Instance, repos: Path, *, needs_pytest: bool) -> PatchCase | LeftOut:
    def left_out(reason: str, detail: str) -> LeftOut:
        return LeftOut(instance.instance_id, title_of(instance.problem_statement), reason, detail)

    if not instance.fail_to_pass:
        return left_out("no_tests", "FAIL_TO_PASS is empty, so doing nothing would resolve it.")
    if needs_pytest and not all("::" in test for test in instance.fail_to_pass):
        return left_out(
            "not_pytest", "Its tests have no pytest ids. Give a --test-argv that writes a report."
        )
    repo = instance.repo
    names = list(dict.fromkeys((repo.replace("/", "__"), repo, repo.rpartition("/")[2])))
    if (clone := next((repos / name for name in names if (repos / name).is_dir()), None)) is None:
        return left_out("no_repository", f"{repos} has no clone of {repo}, as {' or '.join(names)}.")
    try:
        repository = Repository(clone)
        commit = repository.resolve(instance.base_commit)
    except GitFailed as failure:
        return left_out("unreadable", str(failure))
    named = {
        test.partition("::")[0] for test in (*instance.fail_to_pass, *instance.pass_to_pass) if "::" in test
    }
    return PatchCase(
        id=instance.instance_id,
        task=instance.problem_statement,
        repository=repository,
        commit=commit,
        hidden=_as_patch(instance.test_patch),
        solution=_as_patch(instance.patch),
        test_files=tuple(sorted(named)) or files_to_run(_WRITTEN_FILE.findall(instance.test_patch)),
        more={"fail_to_pass": instance.fail_to_pass, "pass_to_pass": instance.pass_to_pass},
    )


def _as_patch(text: str) -> bytes:
    """git calls a patch corrupt if its last line has no end."""
    return (text if not text or text.endswith("\n") else f"{text}\n").encode(errors="replace")
