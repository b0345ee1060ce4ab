"""A finished run as JUnit XML: one test for each case, and a second suite for the run's own verdicts."""

from collections.abc import Iterable, Iterator, Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalctl.contract.words import clip, printable, printable_lines
from evalctl.reports.wording import judge_words, run_words, trace_words, trial_words
from evalctl.runs.results import Results
from evalctl.scores.cases import CaseResult
from evalctl.scores.trial import SHORTFALL

_MESSAGE_LENGTH, _TEXT_LENGTH = 500, 20_000
_TALLIES = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render_junit(results: Results, milliseconds: Mapping[str, int]) -> str:
    """`milliseconds` has the time of each case for which it is known."""
    name = results.suite.name
    root = Element("testsuites", name=printable(f"evalctl {results.run_id}"))
    cases = _add(root, "testsuite", name=name, timestamp=results.created_ts[:19])
    _add_properties(_add(cases, "properties"), results)
    for case in results.cases:
        _add_case(cases, results, case, milliseconds.get(case.id))
    for group in (root, cases) if milliseconds else ():
        group.attrib |= _time(sum(milliseconds.values()))
    # A gate can fail, or a run be incomplete, with no case to show for it.
    if results.gates or results.is_partial:
        _add_verdicts(_add(root, "testsuite", name=f"{name} gates"), results, f"{name}.gates")
    for group in (root, *root):
        group.attrib |= {tally: str(sum(1 for _ in group.iter(tag))) for tally, tag in _TALLIES.items()}
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_properties(parent: Element, results: Results) -> None:
    facts = {
        "run_id": results.run_id,
        "outcome": results.outcome,
        **({"stopped_early": "true"} if results.stopped_early else {}),
        "provisional": str(results.provisional).lower(),
        "report_hash": results.report_hash,
        **{name: rate for name, rate, _ in run_words.rate_rows(results)},
        **{f"judged:{score.id}": judge_words.tally(score) for score in judge_words.scores_to_show(results)},
    }
    if traces := results.traces:
        facts |= {f"rule:{rule.id}": trace_words.tally(rule) for rule in traces.rules}
        facts |= {f"unknown_tool:{tool.name}": str(tool.conversations) for tool in traces.unknown_tools}
    for name, value in facts.items():
        _add(parent, "property", name=name, value=value)


def _add_case(suite: Element, results: Results, case: CaseResult, milliseconds: int | None) -> None:
    test = _add(suite, "testcase", name=case.id, classname=results.suite.name, **_time(milliseconds))
    if results.stopped_early and case.is_cut_short:
        _add(test, "skipped", message=f"The run stopped early: {run_words.verdict_label(case)}")
    elif case.status != "pass":
        message = ": ".join(filter(None, (run_words.verdict_label(case), case.why)))
        tag, kind = ("failure", case.verdict) if case.status == "fail" else ("error", "error")
        kind = "undecided" if results.traces and case.is_undecided else kind
        _add_problem(test, tag, kind, message, _failure_details(results, case))
    if case.flagged:  # A soft criterion fails nothing, so it is only the test's output.
        lines = (
            f"Trial {trial.trial} failed the soft criterion {id}."
            for trial in case.trials
            for id in trial.flagged
        )
        _add(test, "system-out").text = printable_lines(clip("\n".join(lines), _TEXT_LENGTH))


def _time(milliseconds: int | None) -> dict[str, str]:
    return {} if milliseconds is None else {"time": f"{milliseconds / 1000:.3f}"}


def _failure_details(results: Results, case: CaseResult) -> Iterator[str]:
    unpassed = [trial for trial in case.trials if trial.outcome != "passed"] or case.trials
    yield from filter(None, (case.description, "This case is critical." if case.critical else ""))
    yield trial_words.show_command(results.run_id, case.id, unpassed[0].trial)
    for check in case.failed_checks:
        yield from [f"{check.title}: {trial_words.finding(found)}" for found in check.findings] or [
            check.title
        ]
    titles = {check.name: check.title for check in case.failed_checks}
    for trial in unpassed:
        failed = "; ".join(titles.get(name, name) for name in trial.failed)
        cause = f"{trial.error.code}: {trial.error.message}" if trial.error else failed
        yield f"Trial {trial.trial} {trial.outcome}: {cause or 'it never started'}"
        yield from (f"  {note.about}: {note.text}" for note in trial.notes if note.kind == SHORTFALL)


def _add_verdicts(suite: Element, results: Results, classname: str) -> None:
    if results.is_partial:
        test = _add(suite, "testcase", name="every trial is graded", classname=classname)
        _add_problem(test, "error", "incomplete", run_words.headline(results))
    for gate in results.gates:
        test = _add(suite, "testcase", name=gate.name, classname=classname)
        if gate.undecided:
            _add(test, "skipped", message=gate.detail)
        elif not gate.ok:
            _add_problem(test, "failure", "gate", gate.detail)


def _add_problem(test: Element, tag: str, kind: str, message: str, details: Iterable[str] = ()) -> None:
    """Without `details`, the text repeats the message."""
    problem = _add(test, tag, type=kind, message=clip(message, _MESSAGE_LENGTH))
    problem.text = printable_lines(clip("\n".join(details) or message, _TEXT_LENGTH))


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    """XML cannot hold most control characters, even escaped, so they are spelled out."""
    return SubElement(parent, tag, {name: printable(value) for name, value in attributes.items()})
