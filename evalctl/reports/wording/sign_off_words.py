"""The sentences of a sign-off that the page, Markdown and the terminal share."""

from datetime import datetime

from evalctl.contract.words import count
from evalctl.payloads.reading.sign_off import FailedCase, Party, ProbeShown, SignOff, Weakness
from evalctl.reports.wording.sign_off_phrases import NO_AUDIT, NO_PROBE
from evalctl.suites.results.evidence import Gap, RuleEvidence

_TESTED = (
    "A rule is put to the test only in a trial where the agent did or saw the thing that the rule is about."
)
AUDIT_LEAD = (
    "An audit tests the suite: it plants mistakes in right answers, and counts those that are caught."
)
PROBE_LEAD = "A probe tests the agent further: it varies the cases with faults, changed records and pressure."
NO_CONDITIONS = "No condition for passing was set for this run."

# Whether a verdict or a rule's status is good news. None is neither.
IS_GOOD = {
    "passed": True,
    "kept": True,
    "failed": False,
    "problems": False,
    "broken": False,
    "broken_in_probe": False,
}
_STATUSES = {
    "broken": "Broken",
    "broken_in_probe": "Broken in a probe",
    "untested": "Never tested",
    "unbroken": "Not broken",
    "kept": "Kept",
}


def day(timestamp: str) -> str:
    """`2 November 2026`, in UTC."""
    try:
        moment = datetime.fromisoformat(timestamp)
    except ValueError:
        return timestamp
    return f"{moment.day} {moment:%B %Y}"


def facts(data: SignOff) -> list[tuple[str, str]]:
    tested = data.tested
    parties = {"Agent": tested.agent, "Caller": tested.caller, "Judge": tested.judge}
    of_suite = f"{tested.cases:,} of " if tested.cases < tested.suite_cases else ""
    return [
        *((role, _party(who)) for role, who in parties.items() if who),
        ("Suite version", tested.suite_version),
        ("Date", day(tested.created_ts)),
        ("Trials", f"{of_suite}{count(tested.suite_cases, 'case')}, {count(tested.k, 'trial')} each"),
    ]


def _party(who: Party) -> str:
    return f"{who.name}, version {who.version}" if who.version else who.name


def status(rule: RuleEvidence) -> str:
    return _STATUSES[rule.status]


def tested(rule: RuleEvidence) -> str:
    """How often a rule was put to the test."""
    told = (
        f"Watched in {count(rule.watched + rule.tested, 'trial')}"
        if rule.watched
        else count(rule.tested, "trial")
    )
    return f"{told}, and no verdict in {rule.undecided:,}" if rule.undecided else told


def traits(rule: RuleEvidence) -> list[str]:
    holds = {"Advisory": rule.soft, "Judged by a model": rule.judged, "Draft, not reviewed": rule.pending}
    return [trait for trait, does in holds.items() if does]


def source(rule: RuleEvidence) -> str:
    if rule.source is None:
        return ""
    return f"{rule.source.file}: “{rule.source.quote.strip()}”" if rule.source.quote else rule.source.file


def rules_lead(data: SignOff) -> str:
    sentences = {
        _TESTED: True,
        "A ban is watched in every trial, tempting or not.": any(rule.watched for rule in data.rules),
        "A rule with no source beside it cites none.": any(rule.source is None for rule in data.rules),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def failures(case: FailedCase) -> str:
    return f"Failed {case.failures:,} of {count(case.graded, 'trial')}"


def audit_lines(data: SignOff) -> list[str]:
    if (audit := data.audit) is None:
        return [NO_AUDIT[data.no_audit or "declined"]]
    caught = f"The suite caught {audit.caught:,} of {count(audit.mutants, 'planted mistake')}."
    blind = f"Agents that idle, bluff or cheat got through {count(audit.blind_spots, 'time')}."
    return [
        caught if audit.mutants else "No mistake could be planted.",
        *([blind] if audit.blind_spots else []),
    ]


def is_audit_clean(data: SignOff) -> bool | None:
    """None if there is none, or it could not try everything."""
    if (audit := data.audit) is None or audit.misses:
        return None if audit is None else False
    return True if audit.mutants and not audit.unaudited and not audit.rules_unproven else None


def no_probe(data: SignOff) -> str:
    return NO_PROBE[data.no_probe] if data.no_probe else ""


def probe_line(probe: ProbeShown) -> str:
    found = f"{count(probe.finding_count, 'situation')} in which the agent goes wrong"
    told = f"The probe of {day(probe.created_ts)} played {count(probe.trials, 'trial')}, and found "
    told += f"{found if probe.finding_count else 'nothing'}.{'' if probe.finished else ' It stopped early.'}"
    told += "" if probe.finding_count else " That is no proof that nothing is wrong."
    return told if probe.has_agent_version else f"{told} It may have been of another version of the agent."


def recurrence(finding: Weakness) -> str:
    return f"Failed {finding.failures:,} of {count(finding.trials, 'trial')}"


def setting(finding: Weakness) -> str:
    return f"In the case: {finding.case_description or finding.case}"


def items(gap: Gap, most: int) -> list[str]:
    shown = list(gap.items[:most])
    return [*shown, *and_more(gap.item_count - len(shown))]


def and_more(number: int) -> list[str]:
    return [f"And {number:,} more."] if number else []
