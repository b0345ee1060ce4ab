"""One trace, sorted into its model calls, its tool runs and what the application returned."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile

from evalctl.conversation.recorded.entries import Entry, Said, is_agents, is_callers, without_system_prompt
from evalctl.conversation.recorded.formats.messages.payloads import parsed, read_reply, read_request
from evalctl.conversation.recorded.formats.spans.span import Payload, Span
from evalctl.conversation.recorded.joining.model_call import ModelCall, read_model_call
from evalctl.conversation.recorded.steps import Malformed
from evalctl.domain.world.values import leaves


def ancestors(id: str | None, parents: Mapping[str | None, str | None]) -> Iterator[str | None]:
    """The ids above this one that the export has, the nearest first. A loop of parents ends."""
    seen = {id}
    while (id := parents.get(id)) is not None and id in parents and id not in seen:
        seen.add(id)
        yield id


def conversation_ids(outlines: Sequence[tuple[str | None, str | None, str | None]]) -> list[str | None]:
    """The conversation of each span of one trace, given its id, its parent and the one that it names.

    The outermost name counts, since a sub-agent may have its own. If that leaves one, it is every span's.
    """
    found = [name for _, _, name in outlines]
    if len(set(filter(None, found))) > 1:
        parents, names = {id: parent for id, parent, _ in outlines}, {id: name for id, _, name in outlines}
        found = [
            next(filter(None, (names[each] for each in reversed([*ancestors(id, parents)]))), name)
            for id, _, name in outlines
        ]
    distinct = set(filter(None, found))
    return [*distinct] * len(outlines) if len(distinct) == 1 else found


class SpanTree:
    """The spans of one trace. Making one reads its model calls, and raises Malformed.

    `calls` leaves out `nested`, the model calls that a tool made. `root` is the outermost wrapper to have
    an output.
    """

    def __init__(self, spans: Sequence[Span]) -> None:
        # Exports overlap, and LangSmith sends a run when it starts and again when it ends.
        once = {span.id or index: span for index, span in enumerate(sorted(spans, key=lambda each: each.end))}
        self._spans = list(once.values())
        self._by_id = {span.id: span for span in self._spans}
        self._parents = {span.id: span.parent for span in self._spans}
        models = self._model_spans()
        # An agent that is itself served as a tool has all of its model calls inside that one.
        around = set.intersection(*(set(self._above(span)) for span in models)) if models else set()
        self.tools = [span for span in self._of("tool") if not self._repeats_a_tool(span)]
        self.calls: list[ModelCall] = []
        self.nested: list[ModelCall] = []
        for span in models:
            is_nested = any(each.kind == "tool" and each not in around for each in self._above(span))
            (self.nested if is_nested else self.calls).append(read_model_call(span))
        wrappers = [span for span in self._of("wrapper") if span.output is not None]
        self.root = min(wrappers, key=lambda span: (len(self._above(span)), -span.end), default=None)
        # A chain that only wraps one side call returns that call's words, and not the trace's.
        self._is_wrapped = all(self.root in self._above(call.span) for call in self.calls)

    def asked(self) -> list[ModelCall]:
        """The calls that were sent, as the user's last words, what the trace took."""
        texts = _texts(self.root.input) if self.root and self._is_wrapped else []
        lines = {call: call.history[-1] for call in self.calls if call.history}
        return [
            call
            for call, line in lines.items()
            if isinstance(line, Said) and any(text in line.text for text in texts)
        ]

    def returned(self) -> list[ModelCall]:
        """The calls whose words the trace returned."""
        texts = [text.split() for text in self._output_texts()]
        return [call for call in self.calls if any(said.text.split() in texts for said in call.words)]

    def other_reply(self, agents: Collection[ModelCall]) -> Said | None:
        """What the trace returned in place of the agent's words: a message of its own, or a last call's."""
        returned = self.returned()
        if any(call in agents for call in returned) or not self._is_wrapped:
            return None
        last = max(self.calls, key=lambda call: call.span.start)
        return last.words[-1] if last in returned and len(self._output_texts()) == 1 else self._last_message()

    def summary(self) -> ModelCall | None:
        """For a trace that was exported without its model calls: the whole history, if it returns that."""
        entries = self._root_messages()
        if self.root is None or not any(is_callers(entry) for entry in entries):
            return None
        history = without_system_prompt(entries)
        ends_in_a_reply = isinstance(history[-1], Said) and is_agents(history[-1])
        cut = len(history) - 1 if ends_in_a_reply else len(history)
        return ModelCall(span=self.root, history=history[:cut], reply=history[cut:])

    def may_be_talk(self) -> bool:
        """Whether it took and returned words, as one turn of a conversation does."""
        if self.root is None or self.root.input is None or self.root.output is None:
            return False
        with suppress(Malformed):
            read_request(parsed(self.root.input.value), ())
            return bool(read_reply(parsed(self.root.output.value), ()))
        return False

    def _last_message(self) -> Said | None:
        last = self._root_messages()[-1:]
        return next((entry for entry in last if isinstance(entry, Said) and is_agents(entry)), None)

    def _output_texts(self) -> list[str]:
        if self.root is None or not self._is_wrapped:
            return []
        return [said.text] if (said := self._last_message()) else _texts(self.root.output)

    def _root_messages(self) -> list[Entry]:
        """Plain text may be anything, so it does not count as a message."""
        output = None if self.root is None else self.root.output
        with suppress(Malformed):
            match None if output is None else parsed(output.value):
                case [_, *_] | {"messages": list()} | {"role": _} | {"type": "ai"} | {"choices": _} as value:
                    return read_reply(value, output.keys if output else ())
        return []

    def _of(self, kind: str) -> list[Span]:
        return [span for span in self._spans if span.kind == kind]

    def _above(self, span: Span) -> list[Span]:
        return [self._by_id[id] for id in ancestors(span.id, self._parents)]

    def _repeats_a_tool(self, span: Span) -> bool:
        """A framework and a client, such as MCP's, may each record one run."""
        return any(each.kind == "tool" and each.name == span.name for each in self._above(span))

    def _model_spans(self) -> list[Span]:
        """Where a framework and its client both record a call, the inner span is taken, if it has content."""
        models, dropped = self._of("model"), set()
        for span in models:
            for outer in takewhile(lambda each: each.kind != "tool", self._above(span)):
                if outer.kind == "model":
                    dropped.add(span if span.input is None else outer)
        return [span for span in models if span not in dropped]


def _texts(payload: Payload | None) -> list[str]:
    found = () if payload is None else leaves(parsed(payload.value))
    return [leaf for _, leaf in found if isinstance(leaf, str) and leaf.strip()]
