"""A domain's file with its includes read in, and the way back from any value to where it was written."""

import os
import re
from collections.abc import Iterator
from typing import Any

from msgspec import structs

from evalctl.contract.errors import EvalctlError, Problem
from evalctl.domain.spec.domain import DomainSpec
from evalctl.files.document import Document, Keys
from evalctl.files.formats.yaml_reader import parse_yaml
from evalctl.files.suite_files import SuiteFiles
from evalctl.files.text import compose_accents, unusable

_PATH = re.compile(r"(?!\w+://)[^\n]+\.(md|yaml|yml)")
_KEYS = {field.name: field for field in structs.fields(DomainSpec)}


class DomainSource:
    """`value` lacks the keys in `unread`, whose files could not be used. `problems` says why."""

    def __init__(self, files: SuiteFiles, reference: str) -> None:
        self.files = files
        self.root = parse_yaml(files.read_text(reference), files.name(reference))
        if not isinstance(self.root.value, dict):
            raise unusable(self.root.file, "A domain is a map with name, policy, world and tools.", 1)
        self.included: dict[str, Document] = {}
        self.unread: set[str] = set()
        self.problems: list[Problem] = []
        self.warnings: list[Problem] = []
        self.value: dict[str, Any] = dict(self._entries())

    def problem(self, keys: Keys, message: str, *, near: str = "") -> Problem:
        """A problem at `keys`. In a Markdown file, `near` is text that is on the line."""
        if not keys or keys[0] not in self.included:
            return self.root.problem(keys, message)
        document = self.included[str(keys[0])]
        problem = document.problem(keys[1:], message, under=keys[:1])
        if isinstance(document.value, str) and near in document.value:
            return structs.replace(
                problem, line=document.value.count("\n", 0, document.value.index(near)) + 1
            )
        return problem

    def file_problems(self, keys: Keys, reference: str, error: EvalctlError) -> list[Problem]:
        """Why the file that is named at `keys` cannot be used. A missing one is the fault of that place."""
        if self.exists(reference):
            return list(error.problems)
        return [self.problem(keys, f"{problem.file}: {problem.message}") for problem in error.problems]

    def exists(self, reference: str) -> bool:
        try:
            return os.path.isfile(self.files.locate(reference))  # Unlike Path.is_file, it takes any name.
        except (EvalctlError, ValueError):
            return False

    def _entries(self) -> Iterator[tuple[str, Any]]:
        for key, value in self.root.value.items():
            if key not in _KEYS or not self._is_include(key, value):
                yield key, value
                continue
            try:
                document = self.included[key] = self._read(value)
            except EvalctlError as error:
                self.unread.add(key)
                self.problems += self.file_problems((key,), value, error)
                continue
            # A file that holds only comments is a section that has not been written yet.
            if document.value is not None or _KEYS[key].required:
                yield key, document.value

    def _is_include(self, key: str, value: Any) -> bool:
        if not isinstance(value, str) or not _PATH.fullmatch(value):
            return False
        if " " not in value or self.exists(value):
            return True
        if key == "policy":
            self.warnings.append(
                self.problem((key,), "No file has this name, so these words are the policy.")
            )
        return False

    def _read(self, reference: str) -> Document:
        text, name = self.files.read_text(reference), self.files.name(reference)
        return Document(name, compose_accents(text)) if reference.endswith(".md") else parse_yaml(text, name)
