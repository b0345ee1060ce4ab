"""A sign-off as Markdown, for a ticket or a wiki."""

from collections.abc import Iterable, Iterator

from evalctl.payloads.reading.sign_off import SignOff, Weakness
from evalctl.reports.markdown import code, prose
from evalctl.reports.wording import sign_off_words as words
from evalctl.suites.results.evidence import RuleEvidence

_LENGTH = 2000
_ITEMS = 20
_MET = {True: "Met", False: "**Not met**", None: "Undecided"}


def render_sign_off_markdown(data: SignOff) -> str:
    return "\n\n".join(filter(None, _blocks(data))) + "\n"


def _blocks(data: SignOff) -> Iterator[str]:
    yield f"# Sign-off: {prose(data.tested.suite)}"
    yield f"**{data.verdict.headline}.** {' '.join(data.verdict.reasons)}"
    yield _list(f"{name}: {prose(value)}" for name, value in words.facts(data))
    yield f"{prose(data.tested.description, _LENGTH)} {data.tested.method}".strip()
    yield "## Conditions"
    yield _list(f"{_MET[each.met]}: {prose(each.words)}" for each in data.conditions) or words.NO_CONDITIONS
    if data.failed_cases:
        yield "## Cases that failed"
        yield _list(_failed_cases(data))
    if data.rules:
        yield f"## Rules\n\n{words.rules_lead(data)}"
        header = ["| Rule | Source | Put to the test | Broken | Result |", "| --- | --- | --- | --- | --- |"]
        yield "\n".join([*header, *map(_rule_row, data.rules)])
    yield f"## Audit\n\n{words.AUDIT_LEAD} {' '.join(words.audit_lines(data))}"
    yield f"## Probe\n\n{words.PROBE_LEAD} {words.no_probe(data)}".rstrip()
    for probe in data.probes:
        yield prose(words.probe_line(probe))
        found = list(map(_finding, probe.findings))
        yield _list([*found, *words.and_more(probe.finding_count - len(found))])
    if data.not_covered:
        yield "## What is not covered"
        yield _list(
            "\n  - ".join(prose(line, _LENGTH) for line in (gap.text, *words.items(gap, _ITEMS)))
            for gap in data.not_covered
        )
    yield f"Run {code(data.run_id)}, report hash {code(data.report_hash)}."


def _failed_cases(data: SignOff) -> Iterator[str]:
    for case in data.failed_cases:
        name = ("**Critical.** " if case.critical else "") + prose(case.description or case.id)
        yield f"{name} ({words.failures(case).lower()}) {prose(' '.join(case.broke), _LENGTH)}"
    yield from words.and_more(data.failed_case_count - len(data.failed_cases))


def _finding(finding: Weakness) -> str:
    told = f"{' '.join(finding.when)} {finding.what} {words.recurrence(finding)}. {words.setting(finding)}"
    return prose(told, _LENGTH)


def _rule_row(rule: RuleEvidence) -> str:
    traits = "".join(f" *{trait}.*" for trait in words.traits(rule))
    status = f"**{words.status(rule)}**" if words.IS_GOOD.get(rule.status) is False else words.status(rule)
    source = prose(words.source(rule), _LENGTH)
    cells = (
        prose(rule.description, _LENGTH) + traits,
        source,
        words.tested(rule),
        f"{rule.broken:,}",
        status,
    )
    return f"| {' | '.join(cells)} |"


def _list(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)
