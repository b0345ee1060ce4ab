"""What a probe found, and what it did and did not try."""

from typing import Any

from msgspec import Struct


class AppliedVariation(Struct, frozen=True, kw_only=True):
    """One change to a case. `kind` is a value of `--vary`, and `name` is one variation of that kind."""

    kind: str
    name: str
    description: str


class ProbeFinding(Struct, frozen=True, kw_only=True):
    """A situation that breaks the agent: the suite's `case`, with these `variations`.

    `id` names it in the probe's run, and in the suite once it is added. `check` is what failed: an
    invariant, an expectation, `duplicate_write:TOOL` or `agent_error`. It did so in `failures` of the
    `trials` of this very situation. `merged` counts the other failures that had the same cause.
    `dropped_lines` are the caller's lines that it does not need. `is_shrunk` is false if the budget ran out
    before each variation and line had been tested. `words` say what the check asks for.
    """

    id: str
    case: str
    check: str
    words: str = ""
    why: str
    variations: tuple[AppliedVariation, ...]
    failures: int
    trials: int
    merged: int
    dropped_lines: tuple[str, ...]
    is_shrunk: bool

    @property
    def title(self) -> str:
        return self.words or self.check


class KindTried(Struct, frozen=True, kw_only=True):
    """How far one kind of variation was tried. A target is a tool, a field or a request that it aims at."""

    kind: str
    trials: int
    targets: int
    targets_tried: int


class RuleTried(Struct, frozen=True):
    """A hard invariant, and how many varied trials aimed at it or broke it. All were held to it."""

    id: str
    trials: int


class ProbeCoverage(Struct, frozen=True, kw_only=True):
    """What a probe tried, and what it did not.

    `untried` are the first of the targets that the budget did not reach. `out_of_reach` says in sentences
    what no budget would reach. If faults were varied, `unchecked_claims` are the writing tools that no hard
    `claim` rule covers.
    """

    kinds: tuple[KindTried, ...]
    rules: tuple[RuleTried, ...]
    untried: tuple[str, ...]
    out_of_reach: tuple[str, ...]
    unchecked_claims: tuple[str, ...] = ()


class ProbeSummary(Struct, frozen=True, kw_only=True):
    """How a probe spent its budget.

    `trials` is the sum of those that played the suite's own cases, searched, and shrank and confirmed.
    Of the `cases_selected`, it played `cases_played`, and went on from the `cases_passed`.
    `combined` counts the situations with several variations. `excused` counts failures that the agent
    could not fairly be blamed for, and `ungraded` the trials that ended in an error that is no finding.
    """

    trials: int
    budget: int
    seed: int
    suite_trials: int
    search_trials: int
    confirming_trials: int
    cases_selected: int
    cases_played: int
    cases_passed: int
    combined: int
    excused: int
    ungraded: int
    findings: int


class ProbeResult(Struct, frozen=True, kw_only=True):
    """The content of `findings.json`. `tasks` holds each finding as `--add` writes it, by its id.

    `stopped` is why the probe ended before its budget did, if it can be resumed.
    """

    summary: ProbeSummary
    findings: tuple[ProbeFinding, ...]
    coverage: ProbeCoverage
    failed_cases: tuple[str, ...]
    stopped: str | None
    tasks: dict[str, Any]
