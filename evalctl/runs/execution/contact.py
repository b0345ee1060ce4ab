"""The proof that an agent which evalctl does not hand its tools is working on the suite's mock.

Until one of its trials has made a call, such an agent may be working on the real thing, and doing nothing
here would pass some cases. So those trials are marked as skipped, and get their grades only once a later
trial of the same command makes a call. However that command ends, the run on disk is never green without one.
"""

from itertools import chain

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.contract.words import count
from evalctl.files.store import read_if_intact
from evalctl.runs.directory import RunDir
from evalctl.runs.markers import MARKER, read_marker
from evalctl.runs.record import RunRecord
from evalctl.runs.results import Summary
from evalctl.runs.suite import Attempt, Graded, NoContact
from evalctl.scores.trial import Grade, TrialError

# Of trials that should have made a call, before the run stops.
MAX_MISSES = 3


class ContactWatch:
    """Follows a run's trials until one of them makes a call. `is_waiting` says that none has so far."""

    def __init__(self, run: RunDir, *, required: bool) -> None:
        self.is_waiting = required and not _has_made_a_call(run)
        self._withheld: list[tuple[Attempt, Graded]] = []
        self._latest: NoContact | None = None
        self._trials = self._misses = 0

    @property
    def has_given_up(self) -> bool:
        return self.is_waiting and self._misses >= MAX_MISSES

    def screen(self, graded: Graded) -> Graded:
        """What to mark a trial with. One that an error left without a grade keeps that error."""
        self.is_waiting &= not graded.grade.made_calls
        if not self.is_waiting or graded.no_contact is None or graded.grade.needs_new_attempt:
            return graded
        error = TrialError(Code.WORLD_UNUSED.value, graded.no_contact.cause)
        ungraded = Grade(outcome="skipped", error=error, notes=graded.grade.notes, made_calls=False)
        return structs.replace(graded, grade=ungraded)

    def add(self, attempt: Attempt, graded: Graded) -> Graded:
        """`screen`, for a trial that has just ended. Its grade is kept for `release`."""
        screened = self.screen(graded)
        if screened is not graded:
            self._withheld.append((attempt, graded))
        if self.is_waiting and graded.no_contact is not None:
            self._trials += 1
            self._misses += graded.no_contact.was_expected
            self._latest = graded.no_contact
        return screened

    def release(self) -> list[tuple[Attempt, Graded]]:
        """The trials whose grades were withheld, once they are known to be true."""
        if self.is_waiting:
            return []
        released, self._withheld = self._withheld, []
        return released

    def failure(self) -> EvalctlError | None:
        """Why the run has no grades, once no more trials will start."""
        if self._latest is None or not (self.has_given_up or self._withheld):
            return None
        message = f"The run stopped after {count(self._trials, 'trial')}, with no grade. {self._latest.cause}"
        return EvalctlError(Code.WORLD_UNUSED, message, self._latest.hint, flag="--agent")


def identity_differences(run: RunDir, wanted: RunRecord) -> list[str]:
    """What keeps a stored run from going on as `wanted`.

    Wiring is mended by editing the agent's files. No grade rests on the old ones, so they may then differ.
    """
    stored = run.record
    if stored.differences(wanted) and _lacks_contact(run):
        digests = {role: who.digest for role, who in wanted.participants.items()}
        mended = {
            role: structs.replace(who, digest=digests.get(role)) for role, who in stored.participants.items()
        }
        stored = structs.replace(stored, participants=mended)
    return stored.differences(wanted)


def _lacks_contact(run: RunDir) -> bool:
    """Whether the run has finished with no grade, for want of a call."""
    summary = read_if_intact(run.results, Summary) if run.finished else None
    if summary is None or _has_made_a_call(run):
        return False
    codes = {group.code for group in summary.trial_errors}
    is_unused = summary.incomplete_reason == "world_unused" or Code.WORLD_UNUSED in codes
    return is_unused and summary.scores.skipped_trials == len(run.record.cases) * run.record.trials


def _has_made_a_call(run: RunDir) -> bool:
    files = chain(run.cases.glob(f"*/{MARKER}"), run.attempts.glob(f"*/*/{MARKER}"))
    return any(marker and marker.grade.made_calls for marker in (read_marker(file.parent) for file in files))
