"""Takes a run from wherever it stands to finished: starts it, resumes it, or finds it already done."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.files.store import write_json
from evalctl.runs.crash_quarantine import line_up
from evalctl.runs.directory import RunDir
from evalctl.runs.executor import Executor
from evalctl.runs.finish import finish_run
from evalctl.runs.ledger import Ledger, price_unpriced
from evalctl.runs.lifecycle import create_run, delete_run
from evalctl.runs.loop import Loop
from evalctl.runs.record import RunRecord, new_nonce
from evalctl.runs.reservation import DEFAULT_TTL_SECONDS, Reservation
from evalctl.runs.results import Results, judged, read_results
from evalctl.runs.suite import Suite
from evalctl.runs.survey import all_trials, owed_trials
from evalctl.runs.trials import Owed, Trials, Watcher, salvage
from evalctl.scores.usage import Spend

_CLOSE_SECONDS, _INTERRUPTED_CLOSE_SECONDS = 10, 1
# What each call on a run decides anew. Participants keep their identity, but may get new credentials.
_FREE_TO_CHANGE = ("gates", "baseline", "execution", "participants", "queue", "provenance")


class Job(Struct, frozen=True, kw_only=True):
    """`record` is the run as this call wants it, and `run` is where it goes.

    `announce` hears how many trials are about to be attempted. `priced` adds a call's cost, if known.

    With `id_is_default`, a taken id gets a number added. With `rebuild`, a run already there is deleted.
    """

    suite: Suite
    executor: Executor
    record: RunRecord
    run: RunDir
    write_reports: Callable[[RunDir, Results], None]
    announce: Callable[[int], None] = lambda trials: None
    id_is_default: bool = False
    rebuild: bool = False
    reservation_ttl: int = DEFAULT_TTL_SECONDS
    watcher: Watcher | None = None
    priced: Callable[[Spend], Spend] | None = None


class Conducted(Struct, frozen=True, kw_only=True):
    run: RunDir
    results: Results
    attempted: int = 0
    reused: bool = False
    reclaimed: bool = False


def is_taken(run: RunDir) -> bool:
    return run.path.exists() and (not run.path.is_dir() or any(run.path.iterdir()))


def require_same_identity(run: RunDir, wanted: RunRecord) -> None:
    if differences := run.record.differences(wanted):
        raise EvalctlError(
            Code.RUN_CONFLICT,
            f'Run "{run.id}" stands for something else. What differs: {", ".join(differences)}.',
            "Start a new run with another --run-id, or put back what changed.",
        )


def _reusable_results(run: RunDir, wanted: RunRecord) -> Results | None:
    """The results of a finished run that owes no trial, under the gates of this call."""
    has_baseline = wanted.baseline in (None, run.record.baseline)  # A new one has to be stored.
    if run.finished and has_baseline and next(owed_trials(run, wanted.owes_skipped), None) is None:
        with suppress(EvalctlError):  # Damaged results are rebuilt from the markers.
            return judged(read_results(run.results, ""), wanted.gates, None)
    return None


class Engine:
    """Conducts one job. `run` is its directory, from the moment that there is something to resume."""

    def __init__(self, job: Job) -> None:
        self.run: RunDir | None = None
        self._job = job
        self._ledger = Ledger(None)
        self._loop = Loop("evalctl-engine")
        self._loaded = False

    def conduct(self) -> Conducted:
        job, patience = self._job, _CLOSE_SECONDS
        try:
            is_new = job.id_is_default or job.rebuild or not is_taken(job.run)
            if is_new and (reservation := self._create()):
                return self._start(reservation)
            return self._continue(job.run)
        except KeyboardInterrupt:
            patience = _INTERRUPTED_CLOSE_SECONDS
            raise
        finally:
            with suppress(TimeoutError):
                self._loop.run(job.executor.close(), patience)
            self._loop.stop()

    def _create(self) -> Reservation | None:
        job = self._job
        candidates = self._numbered() if job.id_is_default else iter([job.run.path])
        for path in candidates:
            record = structs.replace(job.record, run_id=path.name, nonce=new_nonce())
            self._check(RunDir.planned(path, record), (record.cases[0], 0))
            if job.rebuild and is_taken(job.run):
                delete_run(job.run)
            if reservation := create_run(path.parent, record, self._snapshot, job.reservation_ttl):
                return reservation
        return None

    def _snapshot(self, draft: RunDir) -> None:
        self._job.suite.snapshot(draft.snapshot)

    def _numbered(self) -> Iterable[Path]:
        first = self._job.run.path
        paths = (first if n == 1 else first.with_name(f"{first.name}-{n}") for n in count(1))
        return (path for path in paths if not path.exists())

    def _start(self, reservation: Reservation) -> Conducted:
        with reservation:
            run = self.run = reservation.run
            record = run.record
            total = len(record.cases) * record.trials
            results = self._complete(run, record, all_trials(record.cases, record.trials), total)
            return Conducted(run=run, results=results, attempted=total)

    def _continue(self, run: RunDir) -> Conducted:
        job, wanted = self._job, self._job.record
        require_same_identity(run, wanted)
        self.run = run
        if results := _reusable_results(run, wanted):
            return Conducted(run=run, results=results, reused=True)
        with Reservation(run, run.record.run_id, job.reservation_ttl) as reservation:
            if results := _reusable_results(run, wanted):  # Its holder finished it while we waited.
                return Conducted(run=run, results=results, reused=True)
            if job.priced is not None:
                price_unpriced(run.ledger, job.priced)
            self._ledger, was_finished = Ledger(run.ledger), run.finished
            self._load()
            owed, alone = line_up(
                run,
                salvage(run, job.suite, wanted.owes_skipped),
                has_died=reservation.reclaimed,
                may_skip=not wanted.conventions.tolerates_skips,
            )
            if attempted := len(owed) + len(alone):
                self._check(run, (owed or alone)[0])
            record = structs.replace(run.record, **{name: getattr(wanted, name) for name in _FREE_TO_CHANGE})
            for stale in (run.manifest, run.results, run.report, run.html):
                stale.unlink(missing_ok=True)
            write_json(run.record_file, record, durable=True)
            return Conducted(
                run=run,
                results=self._complete(run, record, owed, attempted, alone),
                attempted=attempted,
                reused=was_finished and not attempted,
                reclaimed=reservation.reclaimed,
            )

    def _load(self) -> None:
        if not self._loaded:
            self._job.executor.load()
            self._loaded = True

    def _check(self, run: RunDir, first: Owed) -> None:
        self._load()
        self._loop.run(self._job.executor.check(self._trials(run).next_attempt(*first)))

    def _trials(self, run: RunDir) -> Trials:
        # An agent in this process may change the working directory while other trials are being written.
        anchored = RunDir.planned(run.path.absolute(), run.record)
        return Trials(anchored, self._job.executor, self._ledger, self._job.watcher)

    def _complete(
        self, run: RunDir, record: RunRecord, owed: Iterable[Owed], how_many: int, alone: Sequence[Owed] = ()
    ) -> Results:
        watcher, trials, execution = self._job.watcher, self._trials(run), record.execution
        self._job.announce(how_many)
        if watcher is not None:
            watcher.begin(record, how_many)
        try:
            self._loop.run(trials.attempt_all(owed, min(execution.jobs, how_many), execution.max_cost))
            if alone:
                self._loop.run(trials.attempt_all(alone, 1, execution.max_cost))
        finally:
            if watcher is not None:
                watcher.end()
        return finish_run(run, record, self._job.suite.noop_passes, self._job.write_reports, trials.stopped)
