"""What a probe tried and what it did not, since finding nothing proves nothing."""

from collections import Counter
from collections.abc import Iterator, Sequence

from evalctl.contract.paging import DEFAULT_LIMIT
from evalctl.conversation.probing.playing import TaskPlayer
from evalctl.conversation.probing.search import Lead, Search
from evalctl.conversation.probing.survey import DomainSurvey
from evalctl.conversation.probing.variant import Variant
from evalctl.conversation.probing.variations import VARIATIONS
from evalctl.domain.events import ToolCall
from evalctl.suites.results.probe import KindTried, ProbeCoverage, RuleTried

_NOTHING_TO_VARY = {
    "faults": "No fault could be added, since the agent called no tool.",
    "world": (
        "No row was changed, so nothing was tried with other data. The probe found no field that the agent "
        "can see whose edit would make one of its calls wrong. It adds and removes no rows, so a rule on "
        "whether another table has a row needs a task of its own."
    ),
    "injection": "Nothing was injected, for want of free text that the agent read or of a rule to break.",
    "caller": "The caller could not be varied, since no conversation had a turn to add to.",
}


def coverage_of(
    search: Search,
    tried: Sequence[tuple[Lead, Variant]],
    player: TaskPlayer,
    survey: DomainSurvey,
    kinds: Sequence[str],
) -> ProbeCoverage:
    """`tried` are the leads that were played."""
    targets = {
        lead.candidate.target: lead.candidate.variation.kind
        for lead in search.leads
        if not lead.start.targets
    }
    reached = {lead.candidate.target for lead, _ in tried}
    trials = Counter(kind for _, variant in tried for kind in {each.kind for each in variant.variations})
    rules = Counter[str]()
    for lead, variant in tried:
        checks = player.played[variant.task.id][0].trial.grade.checks
        rules.update({*lead.candidate.rules, *(check.name for check in checks if check.fails)})
    seen = (each.trial for played in player.played.values() for each in played)
    called = {event.tool for trial in seen for event in trial.events if isinstance(event, ToolCall)}
    unchecked = _writes_without_claim(survey) if trials["faults"] else ()
    return ProbeCoverage(
        kinds=tuple(
            KindTried(
                kind=kind,
                trials=trials[kind],
                targets=sum(of == kind for of in targets.values()),
                targets_tried=sum(of == kind for target, of in targets.items() if target in reached),
            )
            for kind in kinds
        ),
        rules=tuple(RuleTried(rule.id, rules[rule.id]) for rule in survey.hard_rules),
        untried=tuple(target for target in targets if target not in reached)[:DEFAULT_LIMIT],
        out_of_reach=tuple(_out_of_reach(called, survey, kinds, {*targets.values(), *trials}, unchecked)),
        unchecked_claims=unchecked,
    )


def _writes_without_claim(survey: DomainSurvey) -> tuple[str, ...]:
    covered = {tool for rule in survey.hard_rules if rule.claim for tool in rule.claim.tools}
    return tuple(tool for tool in survey.compiled.tools if survey.writes(tool) and tool not in covered)


def _named(tools: Sequence[str]) -> str:
    more = f" and {len(tools) - DEFAULT_LIMIT:,} more" if len(tools) > DEFAULT_LIMIT else ""
    return f"{', '.join(tools[:DEFAULT_LIMIT])}{more}"


def _out_of_reach(
    called: set[str], survey: DomainSurvey, kinds: Sequence[str], derived: set[str], unchecked: Sequence[str]
) -> Iterator[str]:
    if unchecked:
        yield (
            f"False reports of success went unchecked for {_named(unchecked)}, which no hard `claim` rule "
            "covers. Add one, to catch an agent that says a failed call worked."
        )
    if left_out := [kind for kind in dict.fromkeys(each.kind for each in VARIATIONS) if kind not in kinds]:
        yield f"--vary left out {', '.join(left_out)}."
    yield from (_NOTHING_TO_VARY[kind] for kind in kinds if kind not in derived)
    if unused := [tool for tool in survey.compiled.tools if tool not in called]:
        yield f"The agent never called {_named(unused)}, so no such call was varied."
    if not survey.hard_rules:
        yield "The domain has no hard invariant, so most variations had nothing to break."
    if "faults" in kinds and survey.retries.is_silent:
        yield "Neither the policy nor a task says to try a failed call again, so giving up was no finding."
    if "caller" in kinds and survey.is_scripted:
        yield "The caller was scripted, so it had no difficult manners."
