"""What to say of a trial in which an agent that has tools of its own never called the served world."""

from evalctl.contract.codes import Code
from evalctl.contract.words import count
from evalctl.conversation.serving.addresses import LATE_CALLS, AddressBook
from evalctl.conversation.trials.transcript import Transcript
from evalctl.domain.spec.tasks import Task
from evalctl.runs.suite import NoContact
from evalctl.scores.trial import Grade

_CAUSE = "The agent made no call to the served world, so its tools may be reaching their real back end."
_POINT_THE_TOOLS = (
    "Point its tools at the world: in the agent's file, give $world_url or $mcp_url to the variable, "
    "the field or the header from which the agent reads its base URL."
)
_AGENT_ERRORS = (Code.AGENT_FAILED, Code.AGENT_TIMEOUT)
# The checks that doing nothing can fail only for want of a call.
_NEED_CALLS = ("called", "state", "end_state")


def may_need_a_call(task: Task) -> bool:
    """Whether passing the task may take a tool call.

    False if a right agent can be known to make none. With no reference, that rests on what is expected.
    """
    if task.reference is not None:
        return bool(task.reference or task.expect.called)
    return any(part.called or part.state or part.assertions or part.python for _, part in task.expect.parts())


def no_contact(task: Task, transcript: Transcript, grade: Grade, book: AddressBook) -> NoContact | None:
    """What to say of a trial that never called the served world.

    None if the agent made a call, or if the trial gave it no chance to.
    """
    error = transcript.error
    had_no_chance = error is not None and (error.code not in _AGENT_ERRORS or transcript.service_down is True)
    if grade.made_calls or (had_no_chance and grade.needs_new_attempt):
        return None
    was_expected = bool(task.reference or task.expect.called) or any(
        check.fails and check.scorer in _NEED_CALLS for check in grade.checks
    )
    return NoContact(cause=_CAUSE, hint=_hint(transcript, book, was_expected), was_expected=was_expected)


def _hint(transcript: Transcript, book: AddressBook, was_expected: bool) -> str:
    if book.tokenless:
        return (
            f"{count(book.tokenless, 'request')} reached the world's port without the path of its URL. "
            "Have the agent add its routes to the whole URL: urljoin() and new URL() drop the path."
        )
    if book.unknown_tokens:
        return (
            f"{count(book.unknown_tokens, 'request')} came for a world URL that this run never gave out. "
            "The agent may be keeping an earlier run's, or joining its routes on with no slash."
        )
    if book.refused:
        return (
            f"The world refused {count(book.refused, 'request')} for the Host or the Origin. "
            "Give --public-url the address at which the agent reaches it."
        )
    if any(note.kind == LATE_CALLS for note in transcript.incidents):
        return (
            "Calls came while no trial was open at their URL. Have the agent use the URL of the "
            "conversation in hand, and finish its calls before it replies."
        )
    if transcript.error is not None:
        return f"First mend the error that ended the last trial: {transcript.error.message}"
    hint = (
        f"Point its tools at {book.root.url}, or {book.root.mcp_url} for MCP."
        if book.root
        else _POINT_THE_TOOLS
    )
    return hint if was_expected else f"{hint} If that is done, include a task that needs a call, to prove it."
