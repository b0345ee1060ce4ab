"""A domain, an agent and a caller, as the engine's Suite."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice
from evalctl.conversation.agents.exchange import cannot_start
from evalctl.conversation.agents.lost_turns import with_lost_turns
from evalctl.conversation.callers.notes import caller_notes
from evalctl.conversation.explaining.check_words import with_failures_in_words
from evalctl.conversation.judging.criteria import criteria_of
from evalctl.conversation.recorded.undecided import without_undecided
from evalctl.conversation.serving.server import WorldServer
from evalctl.conversation.serving.warnings import serving_warnings
from evalctl.conversation.trials.live import LiveTrial, SideFailed, session_id
from evalctl.conversation.trials.loop import ConversationLoop
from evalctl.conversation.trials.sides import Agents, Callers
from evalctl.conversation.trials.transcript import TRANSCRIPT, Transcript
from evalctl.conversation.trials.wiring import may_need_a_call, no_contact
from evalctl.domain.episode import Episode
from evalctl.domain.grading import grader as grading
from evalctl.domain.load import Domain
from evalctl.files.hashing import canonical_json
from evalctl.files.store import flush, read_if_intact, write_json
from evalctl.models.journal import recorded_clock
from evalctl.models.prices import Prices
from evalctl.runs.journal import WORTH_FLUSHING_SECONDS
from evalctl.runs.suite import Attempt, Graded
from evalctl.scores.cases import Case
from evalctl.scores.judgments import with_judgments
from evalctl.scores.trial import Judgment, Note

_CLOSE_FAILED = "close_failed"


class DomainTrials:
    """What running, regrading, importing and serving the trials of a domain have in common."""

    _domain: Domain

    def snapshot(self, into: Path) -> None:
        self._domain.snapshot(into)

    def load(self) -> None:
        self._domain.load_code()

    def noop_passes(self, case: Case) -> bool | None:
        return grading.noop_passes(self._domain, self._domain.task(case.id))

    def grade(self, case: Case, folder: Path) -> Graded | None:
        transcript = read_if_intact(folder / TRANSCRIPT, Transcript)
        if transcript is None or transcript.case != case.id:
            return None
        episode = self._domain.start(self._domain.task(case.id), transcript.now)
        differing = episode.replay(transcript.events)
        # A replay that goes otherwise would grade a conversation that never took place.
        return None if differing else self._graded(episode, transcript)

    def _graded(self, episode: Episode, transcript: Transcript) -> Graded:
        return graded_transcript(episode, transcript)


class ConversationSuite(DomainTrials):
    """A domain with its agent and its caller, as the engine runs it."""

    def __init__(
        self,
        domain: Domain,
        cases: Sequence[Case],
        agents: Agents,
        callers: Callers,
        timeout: float,
        prices: Prices,
        server: WorldServer,
    ) -> None:
        self.cases = cases
        self._domain, self._agents, self._callers, self._timeout = domain, agents, callers, timeout
        self._prices, self._server = prices, server
        self._tools_json = canonical_json(domain.tool_schemas)
        self._must_make_a_call = agents.uses_served_world and any(
            may_need_a_call(domain.task(case.id)) for case in cases
        )
        # The agent that `check` started goes on to play its trial, so no instance is ever made in vain.
        self._checked: dict[str, ConversationLoop] = {}

    def load(self) -> None:
        self.load_grader()
        self._agents.load()
        self._callers.load()

    def load_grader(self) -> None:
        # Less than a turn, so that a tool that hangs is blamed before the agent that waits for it.
        self._domain.load_code(self._timeout / 2)

    async def check(self, first: Attempt) -> None:
        self._server.check()
        await self._agents.check()
        await self._callers.check()
        failure = await self._start(first)
        # A resume must get past a case on which the agent cannot start. The run began with the first case.
        if failure and first.case.id != self.cases[0].id:
            retry = structs.replace(first, case=self.cases[0], nonce=f"{first.nonce}-check")
            failure = await self._start(retry)
        if failure:
            hint = "Fix the agent and run the command again. No trial was attempted."
            raise cannot_start(self._agents.participant.spec, str(failure), hint)

    async def _start(self, attempt: Attempt) -> SideFailed | None:
        loop = self._checked[session_id(attempt)] = self._open(attempt)
        try:
            await loop.start()
        except SideFailed as failure:
            self._checked.pop(session_id(attempt)).close()
            return failure
        return None

    async def attempt(self, attempt: Attempt) -> Graded:
        loop = self._checked.pop(session_id(attempt), None) or self._open(attempt)
        transcript = await loop.play(attempt)
        await _store(transcript, attempt.folder)  # First, so that nothing in the clean-up can lose it.
        if why := await loop.clean_up():
            note = Note(about="agent", kind=_CLOSE_FAILED, text=why)
            transcript = structs.replace(transcript, incidents=(*transcript.incidents, note))
            await _store(transcript, attempt.folder)
        return self._graded(loop.live.episode, transcript, halt=loop.halt)

    def _graded(self, episode: Episode, transcript: Transcript, *, halt: bool = False) -> Graded:
        graded = graded_transcript(episode, transcript, halt=halt)
        if not self._must_make_a_call:
            return graded
        missed = no_contact(episode.task, transcript, graded.grade, self._server.addresses)
        return structs.replace(graded, no_contact=missed)

    async def close(self) -> None:
        for loop in self._checked.values():
            loop.close()
        await self._agents.close()
        await self._callers.close()
        await self._server.close()

    def _open(self, attempt: Attempt) -> ConversationLoop:
        episode = self._domain.start(self._domain.task(attempt.case.id), recorded_clock(attempt.journal))
        live = LiveTrial(attempt, episode, self._tools_json, self._prices)
        return ConversationLoop(live, self._agents.open(live), self._callers.open(live), self._timeout)


async def _store(transcript: Transcript, folder: Path) -> None:
    file = folder / TRANSCRIPT
    write_json(file, transcript)  # Before any wait, so that an interrupt cannot lose it.
    if transcript.usage or sum(transcript.turn_ms) >= WORTH_FLUSHING_SECONDS * 1000:
        await flush(file)


def graded_transcript(episode: Episode, transcript: Transcript, *, halt: bool = False) -> Graded:
    """The whole grade of a conversation, with its notes and warnings.

    No judge has been asked yet, so a trial that has a gating criterion does not pass here.
    """
    grade = grading.grade(episode, error=transcript.error, hit_max_turns=transcript.ended_by == "max_turns")
    noted = (*transcript.incidents, *caller_notes(transcript), *episode.notes.values())
    notes = tuple(sorted(noted, key=lambda note: note.turn or 0))
    unclosed = (Notice(Code.CLOSE_FAILED, note.text) for note in notes if note.kind == _CLOSE_FAILED)
    warnings = (*grade.warnings, *serving_warnings(transcript), *unclosed)
    grade = structs.replace(
        grade, turn_ms=transcript.turn_ms, notes=notes, warnings=warnings, made_calls=bool(episode.calls)
    )
    grade = with_lost_turns(grade, transcript, {tool.name for tool in episode.compiled.spec.tools})
    if transcript.unknown:
        grade = without_undecided(grade, episode, transcript.unknown)
    criteria = criteria_of(episode.compiled.spec, episode.task)
    grade = with_judgments(grade, [Judgment(*structs.astuple(each), verdict="missing") for each in criteria])
    return Graded(
        with_failures_in_words(grade, episode),
        {"transcript": TRANSCRIPT},
        halt,
        interrupted=bool(transcript.interrupted),
        never_rerolled=bool(transcript.never_rerolled),
    )
