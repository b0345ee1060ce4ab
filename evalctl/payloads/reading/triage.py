"""The data of `triage`."""

from msgspec import Struct

from evalctl.contract.commands import Command
from evalctl.suites.results.diagnosis import Owner


class Evidence(Struct, frozen=True, kw_only=True):
    """The first thing that went wrong in a group's first trial.

    `event` is its index in the conversation, and is null where no one event shows it. `quote` is what was
    said, called or printed, and `why` is what is wrong with it.
    """

    case: str
    trial: int
    event: int | None
    quote: str
    why: str
    command: str


class CauseGroup(Struct, frozen=True, kw_only=True):
    """Trials that went wrong in the same way. `id` is the same in every run that has this cause.

    A group that is not `certain` is a first guess, and `doubt` says why. `cases` holds the first few of
    `case_count`. `confirm` is the cheapest command that shows whether a fix worked.
    """

    id: str
    owner: Owner
    cause: str
    certain: bool
    doubt: str | None
    trials: int
    case_count: int
    cases: tuple[str, ...]
    evidence: Evidence
    confirm: Command


class OwnerShare(Struct, frozen=True, kw_only=True):
    """The failures that are one owner's to fix.

    `guessed` counts the trials among `trials` that are this owner's only by a first guess.
    """

    groups: int
    trials: int
    guessed: int


class Owners(Struct, frozen=True, kw_only=True):
    """The failed and skipped trials, by whose fault they are."""

    harness: OwnerShare
    task_spec: OwnerShare
    simulated_user: OwnerShare
    agent: OwnerShare


class TriageData(Struct, frozen=True, kw_only=True):
    """The answer of `triage`.

    Every failed or skipped trial is in exactly one group. `groups` is paged, the largest first, except that
    the trials which `--fail-fast` spared come last.
    """

    run_id: str
    suite: str
    trials: int
    failed_trials: int
    skipped_trials: int
    stopped_early: bool
    owners: Owners
    group_count: int
    groups: tuple[CauseGroup, ...]
