"""Grades stored conversations by a domain as it is now."""

from pathlib import Path

from msgspec import structs

from evalctl.conversation.callers.scripted import first_other_turn
from evalctl.conversation.judging.criteria import criteria_of
from evalctl.conversation.judging.verdicts import TrialVerdicts, copy_verdicts
from evalctl.conversation.suite import DomainTrials, graded_transcript
from evalctl.conversation.trials.live import SideFailed
from evalctl.conversation.trials.transcript import TRANSCRIPT, Transcript
from evalctl.domain.episode import Episode
from evalctl.domain.events import ToolCall
from evalctl.domain.load import Domain
from evalctl.domain.world.clock import SOME_TIME
from evalctl.domain.world.values import shown
from evalctl.files.store import read_if_intact, write_json
from evalctl.runs.execution.regrade import CannotRegrade
from evalctl.runs.markers import read_marker
from evalctl.runs.record import Participant
from evalctl.runs.suite import Graded
from evalctl.scores.cases import Case
from evalctl.scores.judgments import with_judgments


class ConversationRegrader(DomainTrials):
    """A domain as it is now, which grades the stored conversations of a run again.

    The world and the tools' workings may have changed, as long as every stored call gets the same answer.

    `then` is the run's snapshot, whose code never runs. `same_wording` says that evalctl's own prompts are
    still those that the run used. The stored verdicts of `judge` stand, where their criteria read the same.
    """

    def __init__(
        self,
        domain: Domain,
        then: Domain,
        judge: Participant | None,
        *,
        same_wording: bool,
        is_scripted: bool,
    ) -> None:
        self._judge, self._is_scripted = judge, is_scripted
        self.runs_code = domain.runs_code
        self._domain, self._then, self._same_wording = domain, then, same_wording

    def changed_input(self, case: Case, stored: Case) -> str | None:
        if case.inputs == stored.inputs:
            return None
        if not self._same_wording:
            return "Its snapshot was edited, or it ran under the prompts of another version of evalctl."
        now, then = (_given(domain, case.id) for domain in (self._domain, self._then))
        return next((f"{what} changed since the run." for what in now if now[what] != then[what]), None)

    async def regrade(self, case: Case, source: Path, folder: Path, snapshot: Path) -> Graded:
        transcript, marker = read_if_intact(source / TRANSCRIPT, Transcript), read_marker(source)
        if transcript is None or marker is None:
            raise CannotRegrade("the transcript is damaged.")
        episode = self._domain.start(self._domain.task(case.id), transcript.now)
        difference = _difference(episode, transcript, self._then) or self._other_answer(episode, transcript)
        copy_verdicts(source, folder)
        if difference is None:
            write_json(folder / TRANSCRIPT, structs.replace(transcript, changes=episode.changes()))
            return self._judged(graded_transcript(episode, transcript), episode, transcript, folder)
        if not marker.grade.needs_new_attempt:
            raise CannotRegrade(difference)
        # A tool that crashed and has been mended, say. The trial had no grade, and still has none.
        write_json(folder / TRANSCRIPT, transcript)
        return Graded(marker.grade, {name: artifact.file for name, artifact in marker.artifacts.items()})

    async def close(self) -> None:
        pass

    def _other_answer(self, episode: Episode, transcript: Transcript) -> str | None:
        """An edit to `user.answers` matters only if the scripted caller would have said something else."""
        if (
            not self._is_scripted
            or episode.task.user.answers == self._then.task(episode.task.id).user.answers
        ):
            return None
        try:
            turn = first_other_turn(episode, transcript.events, was_over=transcript.ended_by == "caller")
        except SideFailed as failure:
            return failure.error.message
        return None if turn is None else f"the caller would now answer otherwise in turn {turn}."

    def _judged(self, graded: Graded, episode: Episode, transcript: Transcript, folder: Path) -> Graded:
        if self._judge is None:
            return graded
        verdicts = TrialVerdicts(episode.system, transcript.events, self._judge, folder)
        judgments = list(map(verdicts.judgment, criteria_of(self._domain.spec, episode.task)))
        return structs.replace(graded, grade=with_judgments(graded.grade, judgments))


def _given(domain: Domain, task: str) -> dict[str, object]:
    episode = domain.start(domain.task(task), SOME_TIME)  # Under `clock: now`, both domains get the same.
    return {
        "The clock has": episode.now,
        "The agent's context has": episode.context,
        "The policy has": episode.system,
        "The tools' names, descriptions or params have": domain.tool_schemas,
        "The caller's instructions, persona or lines have": episode.brief,
        "The limit on turns has": episode.max_turns,
    }


def _difference(episode: Episode, transcript: Transcript, then: Domain) -> str | None:
    """Replays the conversation, and says where it would now have gone otherwise."""
    for index in episode.replay(transcript.events)[:1]:
        was, now = transcript.events[index], episode.events[index]
        if isinstance(was, ToolCall) and isinstance(now, ToolCall):
            return f"{was.tool} (event {index}) answered {_answer(was)}, and now answers {_answer(now)}."
    # Not `ended_by`: an imported conversation may have gone on past such a call, and run out of turns.
    final = {tool.name for tool in then.spec.tools if tool.ends_conversation}
    if episode.ended != any(isinstance(e, ToolCall) and e.ok and e.tool in final for e in transcript.events):
        return f"a call {'now ends' if episode.ended else 'no longer ends'} the conversation."
    return None


def _answer(call: ToolCall) -> str:
    return shown(call.result) if call.ok else f"with the error {shown(call.error)}"
