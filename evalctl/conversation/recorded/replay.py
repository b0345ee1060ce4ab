"""Plays recorded conversations in a domain's world, into the trials of a run."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from evalctl.contract.codes import Code
from evalctl.contract.words import clip, count
from evalctl.conversation.judging.criteria import unjudged_notices
from evalctl.conversation.prepare import require_runnable
from evalctl.conversation.recorded.recording import RecordedConversation, Recording
from evalctl.conversation.recorded.steps import RecordedCall
from evalctl.conversation.suite import DomainTrials, graded_transcript
from evalctl.conversation.trials.transcript import TRANSCRIPT, Ending, Transcript
from evalctl.domain.episode import Episode
from evalctl.domain.events import CallerMessage, ToolCall
from evalctl.domain.load import Domain
from evalctl.domain.tools.calls import BrokenTool
from evalctl.domain.world.values import differences, leaves, same, shown
from evalctl.files.formats.json_reader import json_or_text
from evalctl.files.store import write_json
from evalctl.runs.directory import RunDir
from evalctl.runs.markers import write_marker
from evalctl.scores.cases import Case
from evalctl.scores.trial import Note, TrialError
from evalctl.suites.options import MAX_TRIALS
from evalctl.suites.recorded import TALLY, RecordedTrials

_CRASH_LENGTH = 300


def read_recorded_trials(domain: Domain, file: str, cases: Sequence[Case]) -> RecordedTrials:
    require_runnable(domain, [domain.task(case.id) for case in cases], scripted=False)
    recording = Recording(file, domain, MAX_TRIALS)
    return RecordedTrials(
        hashes=recording.hashes,
        source=partial(Replayer, domain, recording, cases),
        notices=unjudged_notices(domain),
    )


class Replayer(DomainTrials):
    """The source of an imported run's trials."""

    def __init__(self, domain: Domain, recording: Recording, cases: Sequence[Case], run_id: str) -> None:
        self._domain, self._recording, self._run_id = domain, recording, run_id
        self._selected = {case.id for case in cases}
        self._differing: Counter[str] = Counter()
        self._tally = dict.fromkeys(("records", "missing_trials", "calls", "compared"), 0)

    def fill(self, draft: RunDir) -> None:
        self.snapshot(draft.snapshot)
        self.load()
        for conversation in self._recording:
            if conversation.case in self._selected:
                self._store(conversation, draft)
        self._tally["missing_trials"] = len(self._selected) * draft.record.trials - self._tally["records"]
        write_json(draft.path / TALLY, self._tally | {"differing": dict(self._differing)})

    def _store(self, conversation: RecordedConversation, draft: RunDir) -> None:
        case, trial = conversation.case, conversation.trial
        episode = self._domain.start(self._domain.task(case), conversation.now)
        notes = self._play(conversation, episode)
        error = _error(conversation, episode)
        transcript = Transcript(
            case=case,
            trial=trial,
            session_id=f"{self._run_id}/{case}#{trial}",
            now=episode.now,
            context=episode.context,
            events=tuple(episode.events),
            ended_by="error" if error else ending_of(episode, ran_out=conversation.ran_out),
            error=error,
            turn_ms=(),
            usage=(),
            changes=episode.changes(),
            incidents=notes,
        )
        (folder := draft.trial_folder(case, trial)).mkdir()
        write_json(folder / TRANSCRIPT, transcript)
        write_marker(folder, case, trial, graded_transcript(episode, transcript))
        self._tally["records"] += 1

    def _play(self, conversation: RecordedConversation, episode: Episode) -> tuple[Note, ...]:
        """Returns a note on the first result that differs, if any does."""
        turn, found = 0, []
        for step in conversation.steps:
            if not isinstance(step, RecordedCall):
                turn += isinstance(step, CallerMessage)
                episode.events.append(step)
                continue
            self._tally["calls"] += 1
            try:
                call = episode.call(step.tool, step.args, same_batch=step.same_batch is True)
            except BrokenTool:
                break
            if step.answer is not None:
                self._tally["compared"] += 1
                if how := _difference(step.answer, call):
                    self._differing[step.tool] += 1
                    found.append((turn, f"The result of {step.tool} differs from the recording: {how}."))
        more = f" (And {count(len(found) - 1, 'more result')}.)" if len(found) > 1 else ""
        return tuple(
            Note(about="recording", kind="result_differs", text=text + more, turn=turn or None)
            for turn, text in found[:1]
        )


def _error(conversation: RecordedConversation, episode: Episode) -> TrialError | None:
    if conversation.crash is not None:
        what = "ends in an error" if conversation.steps else "holds an error and no messages"
        message = f"The recording {what}: {clip(conversation.crash, _CRASH_LENGTH)}"
        return TrialError(Code.AGENT_FAILED.value, message)
    return None if episode.broken is None else TrialError(Code.TOOL_FAILED.value, episode.broken)


def ending_of(episode: Episode, *, ran_out: bool) -> Ending:
    """How a conversation that was held elsewhere ended.

    A conversation with more turns than the task allows would have been cut off, had it been live.
    """
    is_callers = [isinstance(event, CallerMessage) for event in episode.events]
    turns = sum(asked and not asked_again for asked, asked_again in pairwise(is_callers))
    if ran_out or turns > episode.max_turns:
        return "max_turns"
    return "tool" if episode.ended else "caller"


def _difference(answer: str, call: ToolCall) -> str | None:
    """Harnesses wrap an error in their own ways, so a recorded one need only hold its text."""
    recorded = json_or_text(answer)
    if call.error is not None:
        texts = [answer, *(leaf for _, leaf in leaves(recorded) if isinstance(leaf, str))]
        if any(call.error in text for text in texts):
            return None
        return f"it was {shown(recorded)}, and is the error {shown(call.error)}"
    if same(answer, call.result):
        return None
    for field, was, now in differences(recorded, call.result):
        return f"{field or 'it'} was {shown(was)}, and is {shown(now)}"
    return None
