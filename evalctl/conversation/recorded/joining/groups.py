"""Reads the pieces that the store has sorted into one conversation."""

from msgspec import structs

from evalctl.conversation.recorded.entries import system_prompt
from evalctl.conversation.recorded.formats.message_list import own_time, steps_of
from evalctl.conversation.recorded.formats.messages.reading import read_message
from evalctl.conversation.recorded.joining.conversation import join_spans
from evalctl.conversation.recorded.joining.store import Group, LoneMessage
from evalctl.conversation.recorded.steps import ConversationLog, Malformed, Reading
from evalctl.domain.events import CallerMessage

_HAS_SIBLING = (
    "Its trace also holds a conversation with another id. "
    "If they are one, put its id on the span around both."
)
_HAS_NO_ID = (
    "Its spans name no conversation, so other turns may have been graded apart. Record a conversation id."
)


def read_group(group: Group) -> Reading | None:
    """The conversation that some pieces make.

    None if they have nothing to do with a model. Raises Malformed.
    """
    if isinstance(group.pieces[0], LoneMessage):
        return _of_messages(group.pieces)
    if (reading := join_spans(group.pieces)) is None:
        return None
    turns = sum(isinstance(step, CallerMessage) for step in reading.log.steps)
    may_be_cut = not group.is_named and (reading.opens_midway or turns < 2)
    why = _HAS_SIBLING if group.has_sibling else _HAS_NO_ID if may_be_cut else None
    return structs.replace(reading, log=structs.replace(reading.log, maybe_partial=why))


def _of_messages(messages: list[LoneMessage]) -> Reading:
    """Each message's keys start with its number here, so that a fault can be traced to its line."""
    try:
        entries = [
            entry for index, each in enumerate(messages) for entry in read_message(each.value, (index,))
        ]
        log = ConversationLog(steps_of(entries))
    except Malformed as fault:
        message = messages[int(fault.keys[0])]
        raise Malformed((*message.keys, *fault.keys[1:]), fault.message, message.place) from None
    return Reading(log, None, own_time(messages[0].value), system_prompt(entries))
