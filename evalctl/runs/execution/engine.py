"""Takes a run from wherever it stands to finished: starts it, resumes it, or finds it already done."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from operator import attrgetter, itemgetter

from msgspec import Struct, structs

from evalctl.contract.errors import EvalctlError
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.contact import ContactWatch, identity_differences
from evalctl.runs.execution.crash_quarantine import order_after_crashes
from evalctl.runs.execution.events import EventLog
from evalctl.runs.execution.finish import finish_run, note_early_stop, reopen_run
from evalctl.runs.execution.judging import Judging
from evalctl.runs.execution.loop_thread import LoopThread
from evalctl.runs.execution.order import FailFastOrder, TrialOrder
from evalctl.runs.execution.trial_queue import (
    PendingTrial,
    ProgressListener,
    TrialQueue,
    next_attempt,
    recover_unmarked,
    showing,
)
from evalctl.runs.judge import Judge, TrialToJudge, unjudged_trials
from evalctl.runs.ledger import Ledger, price_unpriced
from evalctl.runs.lifecycle import create_run, delete_run, id_conflict, unused_paths
from evalctl.runs.progress import all_trials, pending_trials
from evalctl.runs.record import JUDGE, RunRecord, new_nonce
from evalctl.runs.reservation import DEFAULT_TTL_SECONDS, Reservation
from evalctl.runs.results import Results, apply_gates, read_results
from evalctl.runs.suite import Executor, Suite
from evalctl.runs.upstream import UPSTREAM_FORMAT
from evalctl.scores.cases import Case
from evalctl.scores.trial import Outcome
from evalctl.scores.usage import Spend

_CLOSE_SECONDS, _INTERRUPTED_CLOSE_SECONDS = 10, 1
# What each call on a run decides anew. Participants keep their identity, but may get new credentials.
_FREE_TO_CHANGE = (
    "gates",
    "baseline",
    "execution",
    "participants",
    "queue",
    "provenance",
    "options",
    "stopped_early",
)


class RunRequest(Struct, frozen=True, kw_only=True):
    """All that the engine needs to start or resume one run.

    `record` is the run as this call wants it, and `run` is where it goes.

    `announce` hears how many trials are about to be attempted. `priced` adds a call's cost, if known.
    `judge` is put to each trial as it ends, and to the stored ones that lack a verdict.
    `on_start` is called once every check has passed and the run is reserved, before its first trial.

    With `id_is_default`, a taken id gets a number added. With `rebuild`, a run already there is deleted.
    With `fail_fast`, no trial starts once a gate has certainly failed.
    With `needs_contact`, a `ContactWatch` decides whether the trials' grades count.
    """

    suite: Suite
    executor: Executor
    record: RunRecord
    run: RunDir
    write_reports: Callable[[RunDir, Results], None]
    announce: Callable[[int], None] = lambda trials: None
    on_start: Callable[[Reservation], object] = lambda reservation: None
    events: EventLog | None = None
    id_is_default: bool = False
    rebuild: bool = False
    fail_fast: bool = False
    needs_contact: bool = False
    reservation_ttl: int = DEFAULT_TTL_SECONDS
    listener: ProgressListener | None = None
    priced: Callable[[Spend], Spend] | None = None
    judge: Judge | None = None


class FinishedRun(Struct, frozen=True, kw_only=True):
    """A run that the engine has finished, with its results.

    `attempted` counts the trials of this call. `reused` says that the run was finished already, and
    `reclaimed` that a dead process had left it reserved. `failure` is the error to end in, once the results
    have been delivered.
    """

    run: RunDir
    results: Results
    attempted: int = 0
    reused: bool = False
    reclaimed: bool = False
    failure: EvalctlError | None = None


def is_taken(run: RunDir) -> bool:
    return run.path.exists() and (not run.path.is_dir() or any(run.path.iterdir()))


def conflict_error(run: RunDir, differences: Sequence[str], noun: str = "run") -> EvalctlError:
    return id_conflict(
        run,
        f'Run "{run.id}" stands for something else. What differs: {", ".join(differences)}.',
        f"Start a new {noun} with another --run-id, or put back what changed.",
    )


def require_same_identity(run: RunDir, wanted: RunRecord) -> None:
    if differences := identity_differences(run, wanted):
        raise conflict_error(run, differences)


def stored_results(run: RunDir, wanted: RunRecord) -> Results | None:
    """The results of a finished run under the gates of this call. None if they must be built again."""
    has_baseline = wanted.baseline in (None, run.record.baseline)  # A new one has to be stored.
    if run.finished and has_baseline:
        with suppress(EvalctlError):  # Damaged results are rebuilt from the markers.
            return apply_gates(read_results(run.results, ""), wanted.gates, None)
    return None


def _reusable_results(run: RunDir, wanted: RunRecord, judge: Judge | None) -> Results | None:
    is_played = run.finished and not any(pending_trials(run, wanted.retries_skipped))
    return stored_results(run, wanted) if is_played and not unjudged_trials(run, judge) else None


def _anchored(run: RunDir) -> RunDir:
    """An agent in this process may change the working directory while other trials are being written."""
    return RunDir(run.path.absolute(), run.record)


class Engine:
    """Carries out one `RunRequest`.

    `run` is its directory, from the moment that there is something to resume.
    """

    def __init__(self, request: RunRequest) -> None:
        self.run: RunDir | None = None
        self._request = request
        self._ledger = Ledger(None, request.record.execution.max_cost)
        self._order = FailFastOrder(request.record) if request.fail_fast else TrialOrder()
        self._loop = LoopThread("evalctl-engine")
        self._load = cache(request.executor.load)  # At most once, and only if there is something to do.

    def execute(self) -> FinishedRun:
        request, close_seconds = self._request, _CLOSE_SECONDS
        try:
            is_new = request.id_is_default or request.rebuild or not is_taken(request.run)
            reservation = self._create() if is_new else None
            done = self._start(reservation) if reservation else self._resume(request.run)
            if request.events is not None:
                request.events.catch_up(done.run)
            return done
        except KeyboardInterrupt:
            close_seconds = _INTERRUPTED_CLOSE_SECONDS
            raise
        finally:
            self._loop.stop_after(self._close(), close_seconds)

    async def _close(self) -> None:
        await self._request.executor.close()
        if self._request.judge is not None:
            await self._request.judge.close()

    def _create(self) -> Reservation | None:
        request = self._request
        candidates = unused_paths(request.run.path) if request.id_is_default else [request.run.path]
        for path in candidates:
            record = structs.replace(request.record, run_id=path.name, nonce=new_nonce())
            self._check(RunDir(path, record), (record.cases[0], 0))
            if request.rebuild and is_taken(request.run):
                delete_run(request.run)
            if reservation := create_run(path.parent, record, self._snapshot, request.reservation_ttl):
                return reservation
        return None

    def _snapshot(self, new_run: RunDir) -> None:
        self._request.suite.snapshot(new_run.snapshot)

    def _start(self, reservation: Reservation) -> FinishedRun:
        with reservation:
            run = self.run = reservation.run
            record = run.record
            total = len(record.cases) * record.trials
            contact = ContactWatch(run, required=self._request.needs_contact)
            self._begin(reservation, total)
            return self._complete(run, record, contact, all_trials(record.cases, record.trials), total)

    def _resume(self, run: RunDir) -> FinishedRun:
        request, wanted = self._request, self._request.record
        require_same_identity(run, wanted)
        self.run = run
        if results := _reusable_results(run, wanted, request.judge):
            return FinishedRun(run=run, results=results, reused=True)
        with Reservation(run, run.record.run_id, request.reservation_ttl) as reservation:
            # Its holder may have finished it while we waited, and with a mended agent.
            # A record that is still upstream's has not changed, and is complete only in memory.
            if (current := RunDir(run.path)).record.format_version != UPSTREAM_FORMAT:
                require_same_identity(current, wanted)
            if results := _reusable_results(run, wanted, request.judge):
                return FinishedRun(run=run, results=results, reused=True)
            if request.priced is not None:
                price_unpriced(run.ledger, request.priced)
            self._ledger, was_finished = Ledger(run.ledger, wanted.execution.max_cost), run.finished
            self._load()
            contact = ContactWatch(run, required=request.needs_contact)
            pending, isolated = order_after_crashes(
                run,
                recover_unmarked(run, request.suite, contact, wanted.retries_skipped),
                crashed=reservation.reclaimed,
                may_skip=not wanted.conventions.tolerates_skips,
            )
            unjudged = unjudged_trials(run, request.judge)
            self._order.recall(run)
            if self._order.has_failed:
                pending, isolated, unjudged = [], [], []
            if attempted := len(pending) + len(isolated):
                self._check(run, (pending or isolated)[0])
            if unjudged:
                self._check_judge()
            record = structs.replace(run.record, **{name: getattr(wanted, name) for name in _FREE_TO_CHANGE})
            record = record.judged_by(wanted.participants.get(JUDGE) or run.record.participants.get(JUDGE))
            reopen_run(run, record)
            self._begin(reservation, attempted)
            if request.events is not None:
                owed = [*pending, *isolated, *((each.case, each.trial) for each in unjudged)]
                request.events.catch_up(run, but={(case.id, trial) for case, trial in owed})
            return structs.replace(
                self._complete(run, record, contact, pending, attempted, isolated, unjudged),
                reused=was_finished and not attempted and not unjudged,
                reclaimed=reservation.reclaimed,
            )

    def _check(self, run: RunDir, first: PendingTrial) -> None:
        self._load()
        self._check_judge()  # First, since starting the agent may cost money.
        self._loop.run(self._request.executor.check(next_attempt(_anchored(run), self._ledger, *first)))

    def _check_judge(self) -> None:
        if (judge := self._request.judge) is not None:
            judge.load()
            self._loop.run(judge.check())

    def _begin(self, reservation: Reservation, trials: int) -> None:
        request = self._request
        if request.events is not None:
            request.events.create()
        request.announce(0 if self._order.has_failed else trials)
        request.on_start(reservation)

    def _complete(
        self,
        run: RunDir,
        record: RunRecord,
        contact: ContactWatch,
        pending: Iterable[PendingTrial],
        total: int,
        isolated: Sequence[PendingTrial] = (),
        unjudged: Sequence[TrialToJudge] = (),
    ) -> FinishedRun:
        request, anchored, jobs = self._request, _anchored(run), record.execution.jobs
        judging = Judging(anchored, request.judge, self._ledger) if request.judge else None
        order = self._order
        with showing(request.listener, record, total + len(unjudged)) as advance:

            def ended(case: Case, trial: int, outcome: Outcome) -> None:
                order.ended(case, trial, outcome)
                advance(outcome)
                if request.events is not None:
                    request.events.tell(anchored, self._ledger, case, trial)

            def judged(judging: Judging, trial: TrialToJudge) -> None:
                ended(trial.case, trial.trial, judging.mark(trial))

            judge_new = judging.judge_new if judging else None
            queue = TrialQueue(anchored, request.executor, self._ledger, contact, order, ended, judge_new)
            stages = order.stages(unjudged, attrgetter("case")), order.stages(pending, itemgetter(0))
            for to_judge, to_attempt in zip(*stages, strict=True):
                if judging is not None:
                    self._loop.run(judging.ask_all(to_judge, jobs, partial(judged, judging)))
                self._loop.run(queue.attempt_all(to_attempt, min(jobs, total)))
            if isolated:
                self._loop.run(queue.attempt_all(isolated, 1))
        stopped = queue.stopped or ("max_cost" if judging and judging.capped else None)
        failure = contact.failure() if stopped in (None, "world_unused") else None
        stopped = "world_unused" if failure else stopped
        if order.has_failed:
            record = note_early_stop(anchored, record)
        results = finish_run(run, record, request.suite.noop_passes, request.write_reports, stopped)
        return FinishedRun(run=run, results=results, attempted=total, failure=failure)
