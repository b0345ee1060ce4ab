"""One stored trial, in the same terms for every kind of suite."""

from pathlib import Path
from typing import Any, Literal, TypeVar

from msgspec import Struct

from evalctl.files.store import UNREADABLE, read_json
from evalctl.runs.directory import corrupt
from evalctl.scores.check_words import CheckWords
from evalctl.scores.trial import Check, Judgment, Note, Outcome, Status, TrialError, UndecidedRule
from evalctl.scores.usage import Usage
from evalctl.suites.results.explanation import CallPair, Expected
from evalctl.suites.results.row_change import RowChange

T = TypeVar("T")

REDO_HINT = "Resuming the run redoes that trial."

TrialState = Literal["finished", "unfinished", "not_started"]


class Finding(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a check found at one event. A soft rule's finding is not `required`, and fails nothing.

    `words` say what the check asks for. `quote` is the sentence at fault, without its Markdown.
    """

    check: str
    scorer: str
    required: bool
    why: str
    words: str = ""
    quote: str | None = None

    @property
    def title(self) -> str:
        return self.words or self.check


class EventRow(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One message or tool call of a conversation, with what the checks found in it.

    A message has `text`. A call has `tool`, `args`, `ok`, and `result` or `error`.

    `index` counts from 0, and is what a finding's `event` names. Each line of the caller begins a `turn`,
    from 1. `fault` is an error that the case injected, and `after_commit` says that the call took effect
    in spite of it. `same_batch` says that it was sent together with the call before it.
    """

    index: int
    turn: int
    type: Literal["caller", "agent", "call"]
    findings: tuple[Finding, ...]
    text: str | None = None
    tool: str | None = None
    args: Any = None
    ok: bool | None = None
    result: Any = None
    error: str | None = None
    fault: str | None = None
    after_commit: bool = False
    same_batch: bool = False


class ChangedPath(Struct, frozen=True):
    """A path that a runner added, changed or removed."""

    path: str
    status: str
    kind: str | None = None


class RunnerExit(Struct, frozen=True, kw_only=True):
    """How a workspace trial's runner ended.

    `exit_code` is null when the runner timed out or could not start.
    """

    exit_code: int | None = None
    timed_out: bool = False
    spawn_failed: bool = False
    duration_ms: int = 0


class EarlierAttempt(Struct, frozen=True, kw_only=True):
    """An attempt at a trial that a later one replaced.

    `outcome` is null for an attempt that was cut short.
    """

    attempt: int
    outcome: Outcome | None
    error: TrialError | None


class TrialFacts(Struct, frozen=True, kw_only=True):
    """What is known of one trial, apart from its long lists and texts.

    A trial that is not `finished` has no grade, and counts as skipped.

    `ended_by` is a conversation's, and `runner` a workspace trial's. `usage` covers this attempt alone.
    `artifacts` are the first of the files that a runner kept, from the trial's folder.
    `undecided` are the rules that a trace shows too little to decide.

    `wanted` is what a simulated caller was told to do, and `setting` what else the case set up, in sentences.
    `expected` is what the case asks for, beyond the rules of the whole suite.
    """

    case: str
    trial: int
    state: TrialState
    outcome: Outcome
    status: Status
    error: TrialError | None
    checks: tuple[Check, ...]
    notes: tuple[Note, ...]
    earlier_attempts: tuple[EarlierAttempt, ...]
    judgments: tuple[Judgment, ...] = ()
    undecided: tuple[UndecidedRule, ...] = ()
    ended_by: str | None = None
    runner: RunnerExit | None = None
    usage: Usage = Usage()
    artifacts: tuple[str, ...] = ()
    wanted: str | None = None
    setting: tuple[str, ...] = ()
    expected: tuple[Expected, ...] = ()


class TrialView(TrialFacts, frozen=True, kw_only=True):
    """One trial in full, as `show` and the HTML report present it.

    A conversation has `events` and `changes`, `now` if it has a clock, and `calls` if it has a reference.
    A workspace trial has the rest, and a ready runner's steps as `events`.
    """

    now: str | None = None
    calls: tuple[CallPair, ...] = ()
    events: tuple[EventRow, ...] = ()
    changes: tuple[RowChange, ...] = ()
    changed_paths: tuple[ChangedPath, ...] = ()
    task: str | None = None
    patch: str | None = None
    output: str | None = None
    stderr: str | None = None


class Explainer:
    """Says what the cases of one stored run asked for. A kind of suite that can tell overrides this."""

    def check_words(self, case: str, now: str | None = None) -> CheckWords:
        """For every check that a trial of the case can have. `now` is that trial's time."""
        return {}

    def with_case(self, view: TrialView) -> TrialView:
        """The view with its `wanted`, `setting`, `expected` and `calls`, as far as the case has them."""
        return view


class DeclaredRule(Struct, frozen=True):
    """A rule that a suite sets for all of its cases. Breaking a `soft` one fails no trial."""

    id: str
    description: str = ""
    soft: bool = False


def read_artifact(file: Path, shape: type[T]) -> T | None:
    """A JSON file of a trial's folder. None if it is missing, and E_RUN_CORRUPT if it is damaged."""
    try:
        return read_json(file, shape)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except UNREADABLE as error:
        raise corrupt(file, error, REDO_HINT) from None
