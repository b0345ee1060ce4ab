"""New lines of a suite's cases file."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Problem, invalid
from evalctl.contract.suggest import suggestion
from evalctl.files.document import spell_path
from evalctl.files.editing import EditedFile, exclusively
from evalctl.files.formats.json_reader import parse_json_lines
from evalctl.files.hashing import canonical_json
from evalctl.files.shape import Flaw
from evalctl.runs.names import is_safe_id
from evalctl.workspace.spec.cases import case_id, check_case
from evalctl.workspace.spec.config import SuiteConfig, read_config
from evalctl.workspace.spec.formats import CaseRecord, without_nulls

_PATHS = ("workspace", "diff", "hidden", "solution")
_KEYS = CaseRecord.__struct_fields__


class AddedCase(Struct, frozen=True):
    """The outcome of adding one case.

    `record` has its id. `created` is False when the suite holds that very case already.
    """

    record: dict[str, Any]
    created: bool
    warnings: tuple[Flaw, ...]


class CasesFile:
    """A suite's cases file, while cases are being added to it.

    `known` holds each case of the file by its id, and `new` those that are about to join them.
    """

    def __init__(self, config: SuiteConfig) -> None:
        self.config, self.file = config, EditedFile(config.files, config.spec.cases)
        self.known = dict(self._read())
        self.new: list[dict[str, Any]] = []

    def add(self, given: Any) -> AddedCase:
        record = _normalized(given)
        checked = check_case(record, self.config)
        if found := [*checked.flaws, *_strict_flaws(record)]:
            message = " ".join(map(spell_flaw, dict(found).items()))  # One for each place.
            hint = "Correct the case, and add it again."
            raise EvalctlError(Code.CASE_INVALID, message, hint, did_you_mean=checked.did_you_mean)
        record["id"] = checked.id
        if checked.id not in self.known:
            self.known[checked.id] = record
            self.new.append(record)
            return AddedCase(record, True, checked.warnings)
        if canonical_json(self.known[checked.id]) != canonical_json(record):
            raise EvalctlError(
                Code.RUN_CONFLICT,
                f'The suite has another case with the id "{checked.id}".',
                f"Choose another id, or edit {self.config.files.name(self.config.spec.cases)}.",
            )
        return AddedCase(record, False, checked.warnings)

    def _read(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """A case whose fixture is not there yet is no reason to refuse another, so these are not checked."""
        name = self.config.files.name(self.config.spec.cases)
        try:
            lines = list(parse_json_lines(self.file.text, name))
        except EvalctlError as error:
            raise invalid(error.problems, Code.CASE_INVALID) from None
        for number, record in lines:
            if not isinstance(record, dict):
                raise invalid([Problem(name, number, "", "A case must be a JSON object.")], Code.CASE_INVALID)
            yield case_id(record), _normalized(record) | {"id": case_id(record)}


@contextmanager
def adding_cases(directory: Path) -> Iterator[CasesFile]:
    """All the cases that are added are written at the end, in one step."""
    with exclusively(directory):
        cases_file = CasesFile(read_config(directory))
        yield cases_file
        if cases_file.new:
            cases_file.file.append(
                "".join(f"{canonical_json(record).decode()}\n" for record in cases_file.new)
            )


def spell_flaw(flaw: Flaw) -> str:
    return ": ".join(filter(None, (spell_path(flaw[0]), flaw[1])))


def _normalized(record: Any) -> Any:
    """One spelling for each case, since its default id is a hash of it."""
    plain = without_nulls(record)
    for key in _PATHS if isinstance(plain, dict) else ():
        if isinstance(path := plain.get(key), str) and path and ".." not in path.split("/"):
            plain[key] = posixpath.normpath(path)
    return plain


def _strict_flaws(record: Any) -> Iterator[Flaw]:
    """What a file that was written by hand may hold, but is most likely a mistake in a script."""
    for key, value in record.items() if isinstance(record, dict) else ():
        text = value if isinstance(value, str) else None
        if key not in _KEYS:
            yield (key,), f"A case has no such key.{suggestion(key, _KEYS)}"
        elif key == "task" and text is not None and not text.strip():
            yield (key,), "This is empty. Say what the agent is to do."
        elif key == "id" and text and not all(map(is_safe_id, text.split("/"))):
            yield (key,), "Use letters, digits, '_', and after those '.', '-' or '/'."
        elif key in _PATHS and text and (text == "." or "\\" in text or ".." in text.split("/")):
            yield (key,), f'"{text}" must be a path inside the suite, with no ".." and no backslash.'
