"""What grading says of one trial, in terms that every kind of suite shares."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice
from evalctl.contract.words import clip

Outcome = Literal["passed", "failed", "skipped"]
Status = Literal["error", "fail", "pass"]
Decision = Literal["pass", "fail", "not_applicable"]
# An `error` is an answer that could not be used. For one that is `missing`, no judge has been asked.
JudgeVerdict = Decision | Literal["error", "missing"]

# The scorer of the checks that a judge decides.
JUDGED = "judged"
# The kind of note that says which parts of a failed check fell short, such as which tests.
SHORTFALL = "shortfall"

_RULE_LENGTH = 200
_STATUSES: dict[Outcome, Status] = {"passed": "pass", "failed": "fail", "skipped": "error"}


class Check(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One thing that was checked.

    `scorer` is the kind of check and `id` tells it from others of that kind; neither may hold a time or
    a path, because they feed `report_hash`. A check that is not `required` never fails a trial. Each
    finding has a `why`. `score` and `label` are set only where `ok` does not imply them, and `error` where
    the check reached no verdict.

    `words` say what it asks for, as in `The agent must call refund`. They enter no hash.
    """

    scorer: str
    id: str | None = None
    ok: bool
    required: bool = True
    findings: tuple[dict[str, Any], ...] = ()
    score: float | None = None
    label: str | None = None
    error: bool = False
    words: str = ""

    @property
    def points(self) -> float:
        return float(self.ok) if self.score is None else self.score

    @property
    def verdict(self) -> str:
        return (
            self.label if self.label is not None else "error" if self.error else "pass" if self.ok else "fail"
        )

    @property
    def name(self) -> str:
        return self.id or self.scorer

    @property
    def title(self) -> str:
        """What a person reads in place of the name. A results file of an earlier release has no words."""
        return self.words or self.name

    @property
    def fails(self) -> bool:
        return self.required and not self.ok

    @property
    def why(self) -> str:
        """The first finding, in one line."""
        return finding_line(self.findings[0], repr) if self.findings else ""


def finding_line(found: dict[str, Any], spell: Callable[[Any], str]) -> str:
    """A finding's sentence and then its facts, with each value as `spell` writes it."""
    facts = ", ".join(
        f"{key} {spell(value)}" for key, value in found.items() if key not in ("why", "event", "quote")
    )
    return ": ".join(filter(None, (str(found.get("why", "")), facts)))


class Criterion(Struct, frozen=True):
    """Something about a trial that only a model can tell. Unless it is a `gate`, it never fails one."""

    id: str
    criterion: str
    gate: bool

    @property
    def check_id(self) -> str:
        return f"{JUDGED}:{self.id}"

    @property
    def words(self) -> str:
        return rule_words(self.criterion, self.id)


class Judgment(Criterion, frozen=True, kw_only=True, omit_defaults=True):
    """A criterion, with the judge's verdict on one trial.

    `quote` has been found in the event whose index is `event`. `earlier_errors` counts the times that the
    judge was asked before, and gave no usable answer.
    """

    verdict: JudgeVerdict
    reason: str = ""
    quote: str | None = None
    event: int | None = None
    earlier_errors: int = 0

    @property
    def decision(self) -> Decision | None:
        return None if self.verdict == "error" or self.verdict == "missing" else self.verdict

    @property
    def is_decided(self) -> bool:
        return self.decision is not None

    def as_check(self) -> Check:
        """For a pass or a fail."""
        ok = self.verdict == "pass"
        findings = () if ok else ({"why": self.reason, "event": self.event, "quote": self.quote},)
        return Check(
            scorer=JUDGED, id=self.check_id, ok=ok, required=self.gate, findings=findings, words=self.words
        )


class TrialError(Struct, frozen=True):
    """Why a trial stopped before its natural end."""

    code: str
    message: str


class Note(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Something that a reader should know of a trial. It changes no verdict and no hash.

    `about` is `caller`, `agent`, `runner` or a scorer's name. `turn` counts from 1.
    """

    about: str
    kind: str
    text: str
    turn: int | None = None


class UndecidedRule(Struct, frozen=True, omit_defaults=True):
    """A rule that a trace shows too little to decide. Unless it is `soft`, the trial cannot pass."""

    id: str
    why: str
    soft: bool = False


class Grade(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The result of grading one trial.

    A skipped trial has an `error`. A failed one has too, if the agent broke a rule before the error.
    `errored` gives a graded trial the status `error`, as upstream evalctl does for a timeout.

    `judgments` has every criterion of a trial that was played to its end. The gating ones are checks too.
    `made_calls` says whether the agent used any of the suite's tools. It is None for a kind with no tools.
    `usage_unknown` says that a runner ran, and did not report all that it spent. `did_no_work` says that it
    crashed or timed out, and changed nothing.

    Only a trace has `undecided` rules, and `unknown_tools`, which it called and the suite lacks.
    """

    outcome: Outcome
    checks: tuple[Check, ...] = ()
    error: TrialError | None = None
    errored: bool = False
    turn_ms: tuple[int, ...] = ()
    notes: tuple[Note, ...] = ()
    warnings: tuple[Notice, ...] = ()
    judgments: tuple[Judgment, ...] = ()
    made_calls: bool | None = None
    usage_unknown: bool = False
    did_no_work: bool = False
    undecided: tuple[UndecidedRule, ...] = ()
    unknown_tools: tuple[str, ...] = ()

    @property
    def can_be_judged(self) -> bool:
        """Whether the trial was played to its end."""
        if self.undecided:
            return True
        return self.error.code == Code.NO_VERDICT if self.error else self.outcome != "skipped"

    @property
    def needs_new_attempt(self) -> bool:
        """A trial that is skipped only for want of a verdict, or of a fact in its trace, does not."""
        return self.outcome == "skipped" and not self.can_be_judged

    @property
    def status(self) -> Status:
        return "error" if self.errored else _STATUSES[self.outcome]


def rule_words(description: str, id: str) -> str:
    """The words for a check that a suite's author described. The id is theirs too, and finds it again."""
    sentence = clip(" ".join(description.split()).removesuffix("."), _RULE_LENGTH)
    return f"{sentence} ({id})" if sentence else id


def is_outage(error: TrialError | None) -> bool:
    """A trial that was skipped for this is owed, even by a kind of suite that lets other skips stand."""
    return error is not None and error.code == Code.RUNNER_OUTAGE


def with_shortfall(check: Check, notes: Iterable[Note]) -> str:
    """Why a check failed. A note of what fell short says more than an exit code, and so takes its place."""
    said = next((note.text for note in notes if note.kind == SHORTFALL and note.about == check.name), "")
    return said if said and any("exit_code" in found for found in check.findings) else check.why


def with_stderr_tail(why: str, notes: Iterable[Note]) -> str:
    """A reason, and the last line of a runner's stderr, which is often the real cause."""
    said = next((note.text.rpartition("\n")[2] for note in notes if note.kind == "stderr"), "")
    return f"{why} (stderr: {said[-150:]})".lstrip() if said else why


def outcome_of(checks: Iterable[Check]) -> Outcome:
    return "failed" if any(check.fails for check in checks) else "passed"
