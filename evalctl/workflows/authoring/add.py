"""`suite add`, `case add` and `scorer add`. Repeating one changes nothing."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice, bad_value
from evalctl.contract.words import count
from evalctl.files.formats.json_reader import parse_json
from evalctl.files.text import filled_lines
from evalctl.payloads.authoring import (
    CaseAddData,
    CaseCounts,
    CaseRef,
    CasesAddData,
    RejectedCase,
    ScorerAddData,
    SuiteAddData,
)
from evalctl.workflows.authoring.init import unwritable
from evalctl.workflows.opening import SUITES_ROOT, locate, marker_of, require_editable
from evalctl.workspace.authoring import scorers, suites
from evalctl.workspace.authoring.cases import AddedCase, CasesFile, adding_cases, spell_flaw
from evalctl.workspace.runners.command_line import program_keys
from evalctl.workspace.scorers import EXPECT_KEYS
from evalctl.workspace.spec.config import SuiteConfig
from evalctl.workspace.spec.formats import SUITE_FILE

_WARNINGS_SHOWN = 20


def add_suite(name: str, argv: str | None, command: str | None, shell: bool, hide: bool) -> SuiteAddData:
    directory, program = SUITES_ROOT / name, program_keys(argv, command, shell, "--runner-")
    try:
        created = suites.add_suite(directory, program, hide)
    except OSError as error:
        raise unwritable(directory, error) from None
    names = (SUITE_FILE, suites.CASES_FILE, *([suites.FIXTURES] if created else []))
    files = tuple(str(directory / each) for each in names)
    return SuiteAddData(suite=name, suite_dir=str(directory), created=created, files=files)


def add_case(suite: str, record: dict[str, Any]) -> tuple[CaseAddData, list[Notice]]:
    with adding_cases(editable(suite)) as cases_file:
        case = cases_file.add(record)
    data = CaseAddData(
        suite=_name(cases_file.config), id=case.record["id"], created=case.created, case=case.record
    )
    return data, _warnings([case])


def add_cases(directory: Path, text: str) -> tuple[CasesAddData, list[Notice]]:
    """Each line stands alone: the good ones are added whatever is wrong with the others."""
    with adding_cases(directory) as cases_file:
        outcomes = [
            _add_line(cases_file, number, line) for number, line in filled_lines(text, "standard input")
        ]
    admitted = [outcome for outcome in outcomes if isinstance(outcome, AddedCase)]
    rejected = tuple(outcome for outcome in outcomes if isinstance(outcome, RejectedCase))
    added = tuple(CaseRef(case.record["id"]) for case in admitted if case.created)
    skipped = tuple(CaseRef(case.record["id"]) for case in admitted if not case.created)
    counts = CaseCounts(added=len(added), skipped=len(skipped), rejected=len(rejected), total=len(outcomes))
    data = CasesAddData(
        suite=_name(cases_file.config), added=added, skipped=skipped, rejected=rejected, counts=counts
    )
    refusal = Notice(Code.CASE_ADD_REJECTED, f"{count(len(rejected), 'record')} could not be added.")
    return data, [*([refusal] if rejected else []), *_warnings(admitted)]


def add_scorer(suite: str, flags: scorers.ScorerFlags) -> tuple[ScorerAddData, list[Notice]]:
    entry = scorers.entry_of(flags)
    before, created = scorers.add_scorer(editable(suite), entry)
    data = ScorerAddData(suite=_name(before), scorer=flags.name, id=flags.id, created=created)
    return data, _lost_scorer_notices(before, flags.name)


def editable(reference: str) -> Path:
    """The directory of a workspace suite that is the invoker's own."""
    directory = locate(reference)
    if (marker := marker_of(directory)) != SUITE_FILE:
        message = f'"{reference}" is a domain, and this is for workspace suites.'
        raise bad_value("SUITE", message, f"Edit {directory / str(marker)} and the files that it names.")
    require_editable(reference)
    return directory


def _add_line(cases_file: CasesFile, number: int, line: str) -> AddedCase | RejectedCase:
    record = None
    try:
        return cases_file.add(record := parse_json(line, "", number))
    except EvalctlError as error:
        id = record.get("id") if isinstance(record, dict) else None
        return RejectedCase(
            line=number,
            id=str(id) if type(id) in (str, int) else None,
            reason=Code.RUN_CONFLICT if error.code == Code.RUN_CONFLICT else Code.CASE_INVALID,
            message=error.problems[0].message if error.problems else error.message,
        )


def _name(config: SuiteConfig) -> str:
    return config.spec.name or config.files.directory.resolve().name


def _warnings(cases: list[AddedCase]) -> list[Notice]:
    found = [
        f'Case "{case.record["id"]}": {spell_flaw(warning)}' for case in cases for warning in case.warnings
    ]
    if len(found) > _WARNINGS_SHOWN:
        found[_WARNINGS_SHOWN:] = [f"And {count(len(found) - _WARNINGS_SHOWN, 'more warning')}."]
    return [Notice(Code.SUITE_SUSPECT, message) for message in found]


def _lost_scorer_notices(before: SuiteConfig, added: str) -> list[Notice]:
    """A suite that lists no scorer has all the built-in ones, so its first can leave cases unchecked."""
    lost: set[str] = set()
    with suppress(EvalctlError):  # A damaged cases file is for `validate` to report.
        for record in () if before.spec.scorers else CasesFile(before).known.values():
            expect = record["expect"] if isinstance(record.get("expect"), dict) else {}
            lost.update(EXPECT_KEYS[key].name for key in expect if key in EXPECT_KEYS)
    if not (names := ", ".join(sorted(lost - {added}))):
        return []
    message = f"Only listed scorers apply from now on. Add these too, which the cases rely on: {names}."
    return [Notice(Code.SUITE_SUSPECT, message)]
