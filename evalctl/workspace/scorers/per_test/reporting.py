"""Gets a report out of a test command, with a planted test that shows whether failures still reach it."""

import os
import re
import shlex
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from msgspec import Struct, structs

from evalctl.workspace.runners.command_line import ProgramPaths
from evalctl.workspace.runners.redaction import Redactor
from evalctl.workspace.scorers.per_test.junit import TestOutcome, UnusableReport, read_reports, worst
from evalctl.workspace.spec.formats import CaseRecord, ScorerEntry
from evalctl.workspace.trees.copying import write_file

REPORT_VARIABLE, PLANTED_NAME = "EVALCTL_TEST_REPORT", "$EVALCTL_PLANTED_TEST"
REPORTER_MODULE = "evalctl_reporter"
_REPORTER_VARIABLE = "EVALCTL_REPORTER_DIR"

# Where a shell would start a program, past the wrappers that hand their environment on.
_START = (
    r"(?:^|[;&|(\n]|\b(?:ba|da|z)?sh -c ['\"]?)\s*"
    r"(?:(?:'?\w+=\S*|env|exec|timeout \d\S*|(?:uv|poetry|pdm|pipenv) run)\s+)*"
)
_DIRECTORY = r"(?:'[^'=]*/|[^\s=;&|]*/)?"
_PYTHON = rf"{_DIRECTORY}python(?:3[\d.]*)?'?(?:\s+-[BSsuqbOP]+|\s+-[WX]\s*\S+)*\s+-m\s+"
_END = r"(?![^\s;&|)'\"])"
_PYTEST = re.compile(
    rf"({_START}(?:{_PYTHON}pytest|{_DIRECTORY}py\.?test(?:'(?=\s+-))?)){_END}"
    r"(?![^;&|\n]*\s(?:--version|--help|--co|--collect-only)(?![\w-]))"
)
_UNITTEST = re.compile(rf"({_START}{_PYTHON})unittest{_END}")
# After these the reporter may be out of reach.
_LOSES_ENVIRONMENT = re.compile(
    rf"{_START}(?:(?:\.|source)\s+(?!\S*activate\b)|unset\s|ssh\s|docker\s|podman\s)"
)


class TestReport(Struct, frozen=True):
    """What became of each test, by its id. `fault` says why there is no report to believe.

    `is_partial` says that one of the command's test processes ended before it reported.
    """

    outcomes: dict[str, TestOutcome] = {}
    fault: str = ""
    is_partial: bool = False


def gives_report(entry: ScorerEntry) -> bool:
    """Whether a `tests` scorer's command is known to, whatever a case lists."""
    if entry.name != "tests" or entry.report is False:
        return False
    return _writes_own_report(entry) or _with_reporter(entry) is not None


def has_planted_test(entry: ScorerEntry) -> bool:
    return bool(entry.plant) or _with_reporter(entry) is not None


def scorer_for_lists(scorers: Sequence[ScorerEntry]) -> ScorerEntry | None:
    """The one that is held to a case's `fail_to_pass` and `pass_to_pass`."""
    able = [entry for entry in scorers if entry.name == "tests" and entry.report is not False]
    return next(filter(gives_report, able), able[0] if able else None)


def lists_tests(case: CaseRecord) -> bool:
    return bool(case.fail_to_pass or case.pass_to_pass)


class Reporting:
    """One run of a test command that is to give a report. `program` and `variables` are what to start."""

    def __init__(self, entry: ScorerEntry, paths: ProgramPaths, python_path: str) -> None:
        """Writes what the command needs into the program's folder."""
        self._entry, self._workspace = entry, paths.workspace
        self._own = Path(paths.folder, "test-report.xml")
        # At a path used before, Python could load cached bytecode that has an earlier planted name.
        self._reporter = Path(paths.folder, f"reporter-{os.urandom(6).hex()}")
        self._planted = f"test_{os.urandom(6).hex()}"
        rewritten = _with_reporter(entry)
        self.program, self._has_reporter = rewritten or entry, rewritten is not None
        self.variables = {REPORT_VARIABLE: str(self._own)}
        if rewritten:
            (self._reporter / "reports").mkdir(parents=True)
            source = Path(__file__).with_name("reporter.py").read_text().replace(PLANTED_NAME, self._planted)
            (self._reporter / f"{REPORTER_MODULE}.py").write_text(source)
            self.variables[_REPORTER_VARIABLE] = str(self._reporter)
            self.variables["PYTHONPATH"] = os.pathsep.join(filter(None, (str(self._reporter), python_path)))
        if entry.plant:
            path, text = (each.replace(PLANTED_NAME, self._planted) for each in structs.astuple(entry.plant))
            write_file(paths.workspace, path, text.encode(errors="replace"))

    def read(self, redactor: Redactor) -> TestReport:
        try:
            tests = self._tests()
        except UnusableReport as unusable:
            return TestReport(fault=str(unusable))
        outcomes: dict[str, TestOutcome] = {}
        for name, outcome in tests:
            if self._planted not in name:
                id = redactor.text(name.replace(self._workspace, "$EVALCTL_WORKSPACE"))
                outcomes[id] = worst((outcome, outcomes.get(id, outcome)))
        return TestReport(outcomes, is_partial=any(self._reporter.glob("*.running")))

    def _tests(self) -> list[tuple[str, TestOutcome]]:
        ours = read_reports(self._reporter / "reports") if self._has_reporter else []
        reads_own = _writes_own_report(self._entry) or not self._has_reporter
        own = read_reports(self._own) if reads_own else []
        if not (ours if self._has_reporter else own):
            raise UnusableReport("the tests wrote no report")
        tests = [test for report in (*ours, *own) for test in report]
        for report in (*ours, *([tests] if self._entry.plant else [])):
            planted = {outcome for name, outcome in report if self._planted in name}
            if not planted:
                raise UnusableReport("the report lacks a test that was planted to fail")
            if planted != {"failed"}:
                raise UnusableReport("a test that was planted to fail did not")
        return tests


def _command_line(entry: ScorerEntry) -> str:
    return entry.command if entry.shell else shlex.join(map(str, entry.argv))


def _writes_own_report(entry: ScorerEntry) -> bool:
    return entry.report is True or bool(entry.plant) or REPORT_VARIABLE in _command_line(entry)


@lru_cache(maxsize=64)
def _with_reporter(entry: ScorerEntry) -> ScorerEntry | None:
    """The command with the reporter loaded into each pytest or unittest that it starts, if there is one."""
    line = _command_line(entry)
    loaded = _UNITTEST.sub(rf"\1{REPORTER_MODULE}", _PYTEST.sub(rf"\1 -p {REPORTER_MODULE}", line))
    if loaded == line or entry.report is False or _LOSES_ENVIRONMENT.search(line):
        return None
    # The braces leave it to the shell, which does not split a path with spaces in an assignment.
    folder = f"${{{_REPORTER_VARIABLE}}}" if entry.shell else f"${_REPORTER_VARIABLE}"
    loaded = re.sub(r"\bPYTHONPATH=", f"PYTHONPATH={folder}{os.pathsep}", loaded)
    if entry.shell:
        return structs.replace(entry, command=loaded)
    return structs.replace(entry, argv=tuple(shlex.split(loaded)))
