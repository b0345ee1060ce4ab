"""The data of `report --audience customer`. It holds no transcript, no secret and no folder's name."""

from typing import Literal

from msgspec import Struct

from evalctl.suites.results.evidence import Gap, RuleEvidence

SignOffStatus = Literal["failed", "problems", "incomplete", "passed_with_gaps", "passed"]
NoAudit = Literal["needs_acknowledgment", "declined", "failed", "not_applicable"]
NoProbe = Literal["none_matches", "not_applicable"]


class SignOffVerdict(Struct, frozen=True):
    """What the run comes to. With `problems` no gate failed, but a case did, or a probe broke the agent."""

    status: SignOffStatus
    headline: str
    reasons: tuple[str, ...]


class Party(Struct, frozen=True):
    """An agent, a caller or a judge. `version` is the start of the hash of its code, if that was seen."""

    name: str
    version: str | None


class Tested(Struct, frozen=True, kw_only=True):
    """What was tested, when and how much. `cases` of the `suite_cases` were each tried `k` times."""

    suite: str
    suite_version: str
    description: str
    method: str
    agent: Party | None
    caller: Party | None
    judge: Party | None
    created_ts: str
    suite_cases: int
    cases: int
    cases_passed: int
    k: int
    trials: int
    trials_graded: int
    trials_passed: int


class Condition(Struct, frozen=True):
    """A gate of the run, in words. `met` is null for one that is undecided."""

    name: str
    words: str
    met: bool | None


class FailedCase(Struct, frozen=True, kw_only=True):
    """A case that failed `failures` of its `graded` trials, and the checks that it failed, in words."""

    id: str
    description: str
    critical: bool
    failures: int
    graded: int
    broke: tuple[str, ...]


class Miss(Struct, frozen=True):
    """One kind of wrong agent that the suite lets pass, and in how many cases."""

    kind: str
    words: str
    case_count: int


class AuditShown(Struct, frozen=True, kw_only=True):
    """What an audit of the run's own copy of the suite showed, on the run's cases.

    The counts are those of `audit`, with the accepted mutants and blind spots together.
    `rules_unproven` are the ids of the rules that no wrong agent broke.
    """

    mutants: int
    caught: int
    blind_spots: int
    accepted: int
    unaudited: int
    misses: tuple[Miss, ...]
    rules_unproven: tuple[str, ...]


class Weakness(Struct, frozen=True, kw_only=True):
    """A probe's finding in general words: `when` this happens in `case`, the agent does `what`."""

    id: str
    case: str
    case_description: str
    when: tuple[str, ...]
    what: str
    failures: int
    trials: int


class ProbeShown(Struct, frozen=True, kw_only=True):
    """A probe of this agent on this version of the suite. `findings` are the first of `finding_count`.

    Without `has_agent_version`, all that is known is that the agent had the same name, such as one URL.
    `kinds_tried` are those of `vary` that had a trial. No trial aimed at or broke the `rules_untried`.
    `unchecked_claims` are the tools of which a false report of success would have gone unseen.
    """

    run_id: str
    created_ts: str
    finished: bool
    has_agent_version: bool
    trials: int
    cases_varied: int
    targets: int
    targets_tried: int
    vary: tuple[str, ...]
    kinds_tried: tuple[str, ...]
    findings: tuple[Weakness, ...]
    finding_count: int
    rules_broken: tuple[str, ...]
    rules_untried: tuple[str, ...]
    unchecked_claims: tuple[str, ...]


class SignOff(Struct, frozen=True, kw_only=True):
    """The answer of `report --audience customer`. `rules` is paged, and has the broken ones first.

    `failed_cases` are the first of `failed_case_count`. `no_audit` and `no_probe` say why there is none.
    """

    run_id: str
    report_hash: str
    verdict: SignOffVerdict
    tested: Tested
    conditions: tuple[Condition, ...]
    failed_cases: tuple[FailedCase, ...]
    failed_case_count: int
    rules: tuple[RuleEvidence, ...]
    rule_count: int
    audit: AuditShown | None
    no_audit: NoAudit | None
    probes: tuple[ProbeShown, ...]
    no_probe: NoProbe | None
    not_covered: tuple[Gap, ...]
