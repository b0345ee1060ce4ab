"""An agent behind one of OpenAI's two APIs. Each request holds the whole conversation."""

from typing import Any

from evalctl.conversation.agents.deployed.answer import ServiceAnswer
from evalctl.conversation.agents.deployed.client import TrialClient
from evalctl.conversation.agents.deployed.paths import texts_at, value_at, values_at
from evalctl.models.wire import token_count
from evalctl.scores.usage import Spend

# The APIs require a model, and a service that has only one agent ignores it.
_MODEL = "agent"
_WANTS_TOOLS = "asked evalctl to run a tool, which an agent from a file must do itself"


class CompletionsProtocol:
    """A conversation over chat completions."""

    def __init__(self, client: TrialClient) -> None:
        self._client = client

    async def turn(self, message: str) -> str:
        client = self._client
        usual = {"model": _MODEL, "messages": client.names["messages"], "user": client.token}
        answer = await client.post(client.request(usual))
        bodies = [part.data for part in answer.parts]
        _record_usage(client, bodies, "prompt_tokens", "completion_tokens")
        _refuse_errors(client, answer)
        key = "delta" if answer.is_stream else "message"
        messages = values_at(bodies, f"[*].choices[0].{key}")
        if not messages or not any(isinstance(each, dict) for each in messages):
            raise client.failure("answered with no chat completion", answer.text)
        reasons = texts_at(bodies, "[*].choices[0].finish_reason")
        if answer.is_stream and not reasons and answer.data != "[DONE]":
            raise client.failure("ended its stream before the reply was complete")
        text = "".join(piece for each in messages for piece in _spoken(each))
        # A service may show calls that it has made itself, and then it goes on to speak.
        if reasons[-1:] == ["tool_calls"] or (not text and any(values_at(messages, "[*].tool_calls") or ())):
            raise client.failure(_WANTS_TOOLS)
        if "length" in reasons:
            client.live.note("agent", "cut_off", "The reply was cut off by a token limit.")
        client.take_session(answer, client.spec.session)
        return text


class ResponsesProtocol:
    """A conversation over the Responses API. The items of each output go back in the next input."""

    def __init__(self, client: TrialClient) -> None:
        self._client = client
        greeting = client.names.get("messages", [])
        self._items: list[Any] = list(greeting)

    async def turn(self, message: str) -> str:
        client = self._client
        self._items.append({"role": "user", "content": message})
        answer = await client.post(
            client.request({"model": _MODEL, "input": self._items, "user": client.token})
        )
        response = self._final_response(answer) if answer.is_stream else answer.data
        _record_usage(client, [response], "input_tokens", "output_tokens")
        _refuse_errors(client, answer)
        output, status = value_at(response, "output"), value_at(response, "status")
        if not isinstance(output, list) or status not in (None, "completed", "incomplete"):
            cause = value_at(response, "error.message") or answer.text
            raise client.failure("answered with no finished response", str(cause))
        if value_at(output, "[-1].type") == "function_call":
            raise client.failure(_WANTS_TOOLS)
        if status == "incomplete":
            client.live.note("agent", "cut_off", "The response is incomplete.")
        client.take_session(answer, client.spec.session)
        self._items += output
        said = ("".join(_spoken(item)) for item in output if value_at(item, "type") in ("message", None))
        return "\n\n".join(filter(None, said))

    def _final_response(self, answer: ServiceAnswer) -> Any:
        """The last event has the whole of it, but some services send the items only one by one."""
        events = [part.data for part in answer.parts if isinstance(part.data, dict)]
        ends = ("response.completed", "response.incomplete", "response.failed")
        response = next((event.get("response") for event in events if event.get("type") in ends), None)
        if not isinstance(response, dict):
            _refuse_errors(self._client, answer)
            raise self._client.failure("ended its stream before the reply was complete")
        items = [event.get("item") for event in events if event.get("type") == "response.output_item.done"]
        return response | {"output": response.get("output") or items}


def _spoken(message: Any) -> list[str]:
    """A message's content is text or a list of parts, and a refusal is said too."""
    paths = ("content", "content[*].text", "content[*].refusal", "refusal")
    return [text for path in paths for text in texts_at(message, path)]


def _refuse_errors(client: TrialClient, answer: ServiceAnswer) -> None:
    for part in answer.parts:
        if value_at(part.data, "error") or "error" in (part.event, value_at(part.data, "type")):
            raise client.failure("answered with an error", part.text)


def _record_usage(client: TrialClient, bodies: list[Any], inputs: str, outputs: str) -> None:
    """Many services send zeros, which say nothing."""
    body = next((each for each in reversed(bodies) if value_at(each, "usage")), None)
    usage = value_at(body, "usage")
    given, made = token_count(usage, inputs), token_count(usage, outputs)
    cached = min(token_count(usage, f"{inputs}_details", "cached_tokens"), given)
    if given or made:
        model = next(iter(texts_at(body, "model")), "unknown")
        counts = {"input_tokens": given - cached, "output_tokens": made, "cache_read_tokens": cached}
        client.live.spend(Spend(role="agent", model=model, **counts))
