"""A sign-off in a terminal."""

from evalctl.payloads.reading.sign_off import SignOff
from evalctl.reports.terminal.screen import QUIET, STRONG, Screen, mark
from evalctl.reports.wording import sign_off_words as words
from evalctl.suites.results.evidence import RuleEvidence

_ITEMS = 5


def show_sign_off(screen: Screen, data: SignOff) -> None:
    verdict = data.verdict
    screen.line(
        mark(words.IS_GOOD.get(verdict.status)), " ", (f"{data.tested.suite}: {verdict.headline}", STRONG)
    )
    screen.line(" ".join(verdict.reasons), indent=2)
    screen.line()
    screen.table(((name, QUIET), value) for name, value in words.facts(data))
    if data.conditions:
        screen.heading("Conditions")
        screen.table((mark(each.met), each.words) for each in data.conditions)
    if data.rules:
        screen.heading("Rules", "how often each was put to the test")
        screen.table(
            (
                mark(words.IS_GOOD.get(rule.status)),
                words.tested(rule).lower() + _breaches(rule),
                [rule.description, ("".join(f"  {trait}." for trait in words.traits(rule)), QUIET)],
            )
            for rule in data.rules
        )
    if data.audit or data.probes:
        screen.heading("Audit and probe")
    for line in (*(words.audit_lines(data) if data.audit else ()), *map(words.probe_line, data.probes)):
        screen.line(line, indent=2)
    if data.not_covered:
        screen.heading("Not covered")
    for gap in data.not_covered:
        screen.line(gap.text, indent=2)
        for item in words.items(gap, _ITEMS):
            screen.line((item, QUIET), indent=4)


def _breaches(rule: RuleEvidence) -> str:
    if rule.broken:
        return f", broken in {rule.broken:,}"
    return ", broken in a probe" if rule.status == "broken_in_probe" else ""
