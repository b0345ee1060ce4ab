"""Sentences about a run of traces, and its table of rules."""

from evalctl.contract.words import count
from evalctl.scores.undecided import RuleTally, TraceScores

TITLE = "Rules"
COLUMNS = ("Broken", "Kept", "Untested", "Undecided")
LEAD = (
    "In how many conversations each rule was broken, kept, never tested, or undecided because the trace "
    "lacks a fact that it needs. A soft rule fails no conversation."
)

_NAMED = 5


def outcomes(traces: TraceScores) -> str:
    """`90 of 100 conversations passed, 7 failed, 3 undecided`."""
    others = [f"{traces.failed:,} failed"] if traces.failed else []
    others += [f"{traces.undecided:,} undecided"] if traces.undecided else []
    return ", ".join([f"{traces.passed:,} of {count(traces.conversations, 'conversation')} passed", *others])


def counts(rule: RuleTally) -> list[str]:
    """In the order of COLUMNS."""
    return [f"{number:,}" for number in (rule.broken, rule.kept, rule.untested, rule.undecided)]


def tally(rule: RuleTally) -> str:
    return ", ".join(f"{number} {name.lower()}" for number, name in zip(counts(rule), COLUMNS, strict=True))


def undecided_rules(traces: TraceScores) -> str | None:
    rules = sorted((rule for rule in traces.rules if rule.undecided), key=lambda rule: -rule.undecided)
    if not (rules or traces.undecided):
        return None
    named = ", ".join(f"{rule.id} ({rule.undecided:,})" for rule in rules[:_NAMED])
    more = f" and {len(rules) - _NAMED} more" if len(rules) > _NAMED else ""
    lead = f"The traces show too little to decide {named}{more}. " if rules else ""
    left = f"No gate counts the {count(traces.undecided, 'undecided conversation')} as passed."
    return (lead + left if traces.undecided else lead).strip()


def unknown_tools(traces: TraceScores) -> str | None:
    tools = traces.unknown_tools
    named = ", ".join(
        f"{tool.name} (in {count(tool.conversations, 'conversation')})" for tool in tools[:_NAMED]
    )
    more = ", and more" if len(tools) > _NAMED else ""
    advice = "No rule judges such a call, and it may have changed any row. Add the tools to the domain."
    return f"The traces call tools that the domain lacks: {named}{more}. {advice}" if tools else None
