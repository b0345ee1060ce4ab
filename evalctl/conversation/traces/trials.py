"""The trials of a run of traces, as they are imported and as they are graded again."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

from msgspec import structs

from evalctl.conversation.judging.criteria import criteria_of
from evalctl.conversation.judging.verdicts import TrialVerdicts, copy_verdicts
from evalctl.conversation.traces.domain import TraceDomain
from evalctl.conversation.traces.episode import NO_TASK
from evalctl.conversation.traces.grading import grade_trace
from evalctl.conversation.traces.trace import TRACE, Trace, TraceReader
from evalctl.conversation.trials.transcript import TRANSCRIPT, Ending, Transcript
from evalctl.domain.events import CallerMessage
from evalctl.files.hashing import short_hash
from evalctl.files.store import decode_json, encode_line, read_if_intact, write_bytes, write_json
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.regrade import CannotRegrade
from evalctl.runs.markers import write_marker
from evalctl.runs.record import Participant, TraceImport
from evalctl.runs.suite import Graded
from evalctl.scores.cases import Case
from evalctl.scores.judgments import with_judgments


class _TraceTrials:
    """What importing and regrading traces have in common."""

    def __init__(self, domain: TraceDomain) -> None:
        self._domain, self.runs_code = domain, domain.runs_code

    def snapshot(self, into: Path) -> None:
        self._domain.snapshot(into)

    def load(self) -> None:
        self._domain.load_code()

    def noop_passes(self, case: Case) -> bool | None:
        """A trace asks nothing of an agent, so there is no baseline of doing nothing."""
        return None

    def _store(self, trace: Trace, folder: Path) -> tuple[Graded, Transcript]:
        graded = grade_trace(self._domain, trace)
        ending: Ending = "error" if trace.log.failure else "max_turns" if trace.log.ran_out else "caller"
        transcript = Transcript(
            case=trace.id,
            trial=0,
            session_id=trace.id,
            now=trace.now,
            context=trace.context,
            events=tuple(graded.episodes[0].events),
            ended_by=ending,
            error=None,
            turn_ms=(),
            usage=(),
            changes=graded.episodes[0].changes(),
        )
        write_bytes(f"{folder}/{TRACE}", encode_line(trace) + b"\n")
        write_json(f"{folder}/{TRANSCRIPT}", transcript)
        return Graded(graded.grade, {"trace": TRACE, "transcript": TRANSCRIPT}), transcript


class ImportedTraces(_TraceTrials):
    """The source of a run's trials. Making one reads every file, into `spool`, which is an empty file.

    The run's id depends on all the traces, and the spool keeps them out of memory until it is known.
    `digest` covers their content.
    """

    def __init__(self, domain: TraceDomain, origin: TraceImport, spool: IO[bytes]) -> None:
        super().__init__(domain)
        self._spool = spool
        self._reader = TraceReader(origin.files, origin.timezone, skip_unreadable=origin.skip_unreadable)
        self.cases: list[Case] = []
        of_file: dict[str, str] = {}
        for trace in self._reader:
            spool.write(encode_line(trace) + b"\n")
            lines = [step.text for step in trace.log.steps if isinstance(step, CallerMessage)]
            place, of_file[trace.id] = f"{trace.file}:{trace.line}", trace.file
            self.cases.append(
                Case(id=trace.id, description=place, inputs=short_hash(lines), grading=domain.grading)
            )
        with_calls = self._reader.files_with_calls
        self.digest = short_hash(
            {id: [each, of_file[id] in with_calls] for id, each in self._reader.digests.items()}
        )

    def fill(self, new_run: RunDir) -> None:
        self.snapshot(new_run.snapshot)
        self.load()
        for trace in self._traces():
            (folder := new_run.trial_folder(trace.id, 0)).mkdir()
            write_marker(folder, trace.id, 0, self._store(trace, folder)[0])

    def _traces(self) -> Iterator[Trace]:
        self._spool.seek(0)
        return (self._reader.completed(decode_json(line, Trace)) for line in self._spool)


class TraceRegrader(_TraceTrials):
    """A domain as it is now, which grades stored traces again. The stored verdicts of `judge` stand."""

    def __init__(self, domain: TraceDomain, judge: Participant | None) -> None:
        super().__init__(domain)
        self._judge = judge

    def changed_input(self, case: Case, stored: Case) -> str | None:
        """No agent was given anything of the suite, so every edit is one to the grading."""
        return None

    async def regrade(self, case: Case, source: Path, folder: Path, snapshot: Path) -> Graded:
        if (trace := read_if_intact(source / TRACE, Trace)) is None:
            raise CannotRegrade("the trace is damaged.")
        graded, transcript = self._store(trace, folder)
        copy_verdicts(source, folder)
        if self._judge is None:
            return graded
        told = self._domain.start(NO_TASK, trace.now).system
        verdicts = TrialVerdicts(told, transcript.events, self._judge, folder)
        judgments = list(map(verdicts.judgment, criteria_of(self._domain.spec, NO_TASK)))
        return structs.replace(graded, grade=with_judgments(graded.grade, judgments))

    async def close(self) -> None:
        pass
