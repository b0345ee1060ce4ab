"""Reads JUnit XML that a test command left where the agent's code could write too."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# From best to worst. `xpassed` and `xfailed` are of a test that is marked as expected to fail.
TestOutcome = Literal["passed", "xpassed", "xfailed", "skipped", "missing", "failed"]
MAX_REPORT_BYTES = 2**26
# What Node's reporter gives every test, whose groups are in the elements around it.
_NO_CLASS = ("", "test")


class UnusableReport(Exception):
    """The message says why, and holds nothing that differs between runs."""


def worst(outcomes: Iterable[TestOutcome]) -> TestOutcome:
    return max(outcomes, key=get_args(TestOutcome).index, default="missing")


def read_reports(place: Path) -> list[list[tuple[str, TestOutcome]]]:
    """The tests of the file at `place`, or of each `.xml` file under it. No link is followed."""
    from xml.etree.ElementTree import ParseError, fromstring

    reports, room = [], MAX_REPORT_BYTES
    try:
        for file in _files(place):
            room -= (facts := file.lstat()).st_size
            if not stat.S_ISREG(facts.st_mode):
                raise UnusableReport("the test report is not a plain file")
            if room < 0:
                raise UnusableReport(f"the test report is larger than {MAX_REPORT_BYTES >> 20} MiB")
            reports.append(list(_tests(fromstring(file.read_bytes()), ())))
    except (ParseError, ValueError, LookupError, RecursionError):
        raise UnusableReport("the test report is not JUnit XML") from None
    except OSError:
        raise UnusableReport("the test report cannot be read") from None
    return reports


def _files(place: Path) -> list[Path]:
    if place.parent.is_symlink() or not os.path.lexists(place):
        return []
    if place.is_symlink() or not place.is_dir():
        return [place]
    found = (Path(folder, name) for folder, _, names in os.walk(place) for name in names)
    return sorted(file for file in found if file.suffix == ".xml")


def _tests(element: "Element", groups: tuple[str, ...]) -> Iterator[tuple[str, TestOutcome]]:
    name = element.get("name", "")
    if element.tag == "testcase":
        group = element.get("classname", "")
        parts = (*groups, name) if group in _NO_CLASS else (name,) if group == name else (group, name)
        yield "::".join(filter(None, parts)), _outcome(element)
    else:
        for child in element:
            yield from _tests(child, (*groups, name) if element.tag == "testsuite" else groups)


def _outcome(case: "Element") -> TestOutcome:
    skipped, status = case.find("skipped"), case.get("status", "")
    if skipped is not None and skipped.get("type") == "todo":
        return "skipped"
    if case.find("failure") is not None or case.find("error") is not None or status in ("fail", "failed"):
        return "failed"
    if skipped is not None:
        return "xfailed" if skipped.get("type", "").endswith("xfail") else "skipped"
    if status in ("notrun", "disabled", "skipped"):
        return "skipped"
    return "xpassed" if status == "xpass" else "passed"
