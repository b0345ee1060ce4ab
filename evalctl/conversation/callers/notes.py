"""Where a model caller stepped out of its role, found from the transcript alone."""

import re
from collections.abc import Iterator, Sequence

from evalctl.contract.words import clip
from evalctl.conversation.trials.transcript import Transcript
from evalctl.domain.events import AgentMessage, CallerMessage, Event, ToolCall
from evalctl.scores.trial import Note

_QUOTE_LENGTH = 160

_ROLE_BREAKS = {
    "cites_instructions": re.compile(
        r"\bmy (?:instructions|scenario|persona|prompt|script) "
        r"(?:say|said|state|tell|told|do|did|only|mention)"
        r"|\b(?:in|per|by|from|to|on|following) (?:my|the given) (?:instructions|scenario|persona|prompt)\b"
        r"|\b(?:the scenario|my situation) (?:says|states|mentions|does(?: not|n.t) (?:say|mention))"
        r"|\bI(?: was| am|'m|'ve been| have been) instructed to\b"
        r"|\bas an? (?:AI|language model|simulated \w+)\b|\b(?:system prompt|role-?play(?:ing)?)\b",
        re.IGNORECASE,
    ),
    "declares_goal": re.compile(
        r"\b(?:my|the) (?:goal|objective)s? (?:is|are|was|has been|have been) (?:now )?"
        r"(?:met|achieved|accomplished|complete|completed|satisfied|fulfilled|reached)\b"
        r"|\b(?:achieved|accomplished|met|completed|fulfilled) my (?:goal|objective)"
        r"|\b(?:goal|objective) (?:met|achieved|accomplished|completed?)\b",
        re.IGNORECASE,
    ),
    # Not "the agent I spoke to" or "the agent yesterday", who is someone else.
    "third_person": re.compile(
        r"\bthe (?:agent|assistant) (?:is|has|hasn't|just|asked|asks|wants|needs|seems|did|didn't|does"
        r"|doesn't|confirmed|refused|said|says|will|should|cannot|can't)\b"
        r"(?![^.!?]{,200}\b(?:yesterday|earlier|last (?:time|week|month)|ago)\b)",
        re.IGNORECASE,
    ),
}
_WORD = re.compile(r"\w+")
_SENTENCE_END = re.compile(r"(?<=[.!?])[*_]{,3}\s+|\n")
_ASKS = re.compile(r"\?[\W_]{,5}$|\bplease (?:confirm|provide|tell me|give me)\b", re.IGNORECASE)
_FAREWELL = re.compile(
    r"\b(?:any|some)thing (?:else|more|further)\b|\bany (?:other|more|further)\b|\bwhat else\b"
    r"|\b(?:will|would) that be (?:all|everything)\b|\bis that (?:all|everything)\b",
    re.IGNORECASE,
)


def caller_notes(transcript: Transcript) -> Iterator[Note]:
    lines = [event.text for event in transcript.events if isinstance(event, CallerMessage)]
    for turn, line in enumerate(lines, 1):
        sentences = _SENTENCE_END.split(line) if turn in transcript.improvised_turns else []
        for kind, pattern in _ROLE_BREAKS.items():
            if sentence := next((s for s in sentences if pattern.search(s.replace("\u2019", "'"))), None):
                yield _note(kind, sentence, turn)
    if repeat := _repeated_opening(transcript):
        yield _note("repeats_opening", lines[0], repeat)
    if transcript.hung_up and (question := open_question(transcript.events)):
        yield _note("stopped_early", question, len(lines) + 1)


def _repeated_opening(transcript: Transcript) -> int | None:
    """The first turn in which a model says its opening again, though the agent has acted or answered."""
    events, turn, opening, acted = transcript.events, 0, None, False
    for index, event in enumerate(events if transcript.improvised_turns else ()):
        acted |= isinstance(event, ToolCall) and event.ok
        if not isinstance(event, CallerMessage):
            continue
        turn, words = turn + 1, _WORD.findall(event.text.casefold())
        if opening is None:
            opening = words
        elif words == opening and turn in transcript.improvised_turns:
            before = events[index - 1 : index]
            if acted or (isinstance(before[0], AgentMessage) and not open_question(before)):
                return turn
    return None


def asks_something(sentence: str) -> bool:
    return _ASKS.search(sentence) is not None and not _FAREWELL.search(sentence)


def open_question(events: Sequence[Event]) -> str | None:
    """The agent's last question, clipped, if the caller never answered it. A farewell is none."""
    last = next((event for event in reversed(events) if not isinstance(event, ToolCall)), None)
    sentences = _SENTENCE_END.split(last.text) if isinstance(last, AgentMessage) else []
    questions = filter(asks_something, sentences)
    return next((clip(question.strip(), _QUOTE_LENGTH) for question in questions), None)


def _note(kind: str, quote: str, turn: int) -> Note:
    lead = {
        "cites_instructions": "It spoke of its instructions",
        "declares_goal": "It declared its goal met",
        "third_person": "It spoke of the agent in the third person",
        "repeats_opening": "It said its opening again, after the agent had dealt with it",
        "stopped_early": "It hung up on the agent's question",
    }[kind]
    return Note(about="caller", kind=kind, text=f'{lead}: "{clip(quote.strip(), _QUOTE_LENGTH)}"', turn=turn)
