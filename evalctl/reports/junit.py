"""A finished run as JUnit XML: one test for each case, and a second suite for the run's own verdicts."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalctl.contract.words import clip, printable, printable_lines
from evalctl.reports.wording import run_words, trial_words
from evalctl.reports.wording.trial_words import show_command
from evalctl.runs.results import Results
from evalctl.scores.cases import CaseResult

_MESSAGE_LENGTH, _TEXT_LENGTH = 500, 20_000
_TALLIES = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render_junit(results: Results) -> str:
    name = results.suite.name
    root = _element("testsuites", name=f"evalctl {results.run_id}")
    cases = _element("testsuite", name=name, timestamp=results.created_ts[:19])
    SubElement(cases, "properties").extend(_properties(results))
    cases.extend(_case(results, case) for case in results.cases)
    root.append(cases)
    # A gate can fail, or a run be incomplete, with no case to show for it.
    if verdicts := list(_verdicts(results, f"{name}.gates")):
        gates = _element("testsuite", name=f"{name} gates")
        gates.extend(verdicts)
        root.append(gates)
    for group in (root, *root):
        group.attrib |= {tally: str(sum(1 for _ in group.iter(tag))) for tally, tag in _TALLIES.items()}
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _properties(results: Results) -> Iterator[Element]:
    facts = {
        "run_id": results.run_id,
        "outcome": results.outcome,
        "provisional": str(results.provisional).lower(),
        "report_hash": results.report_hash,
        **{name: rate for name, rate, _ in run_words.rate_rows(results)},
    }
    return (_element("property", name=name, value=value) for name, value in facts.items())


def _case(results: Results, case: CaseResult) -> Element:
    test = _element("testcase", name=case.id, classname=results.suite.name)
    if case.status != "pass":
        message = ": ".join(filter(None, (run_words.verdict_label(case), case.why)))
        tag, kind = ("failure", case.verdict) if case.status == "fail" else ("error", "error")
        test.append(_problem(tag, kind, message, _failure_details(results, case)))
    return test


def _failure_details(results: Results, case: CaseResult) -> Iterator[str]:
    unpassed = [trial for trial in case.trials if trial.outcome != "passed"] or case.trials
    yield from filter(None, (case.description, "This case is critical." if case.critical else ""))
    yield show_command(results.run_id, case.id, unpassed[0].trial)
    for check in case.failed_checks:
        yield from [f"{check.name}: {trial_words.finding(found)}" for found in check.findings] or [check.name]
    for trial in unpassed:
        cause = f"{trial.error.code}: {trial.error.message}" if trial.error else ", ".join(trial.failed)
        yield f"Trial {trial.trial} {trial.outcome}: {cause or 'it never started'}"


def _verdicts(results: Results, classname: str) -> Iterator[Element]:
    if results.outcome == "incomplete":
        test = _element("testcase", name="every trial is graded", classname=classname)
        test.append(
            _problem("error", "incomplete", run_words.headline(results), [run_words.headline(results)])
        )
        yield test
    for gate in results.gates:
        test = _element("testcase", name=gate.name, classname=classname)
        if not gate.ok:
            test.append(_problem("failure", "gate", gate.detail, [gate.detail]))
        yield test


def _problem(tag: str, kind: str, message: str, lines: Iterable[str]) -> Element:
    problem = _element(tag, type=kind, message=clip(message, _MESSAGE_LENGTH))
    problem.text = printable_lines(clip("\n".join(lines), _TEXT_LENGTH))
    return problem


def _element(tag: str, **attributes: str) -> Element:
    """XML cannot hold most control characters, even escaped, so they are spelled out."""
    return Element(tag, {name: printable(value) for name, value in attributes.items()})
