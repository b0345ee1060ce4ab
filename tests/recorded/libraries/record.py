"""Holds one conversation with a loopback model through a real library, and writes what the library recorded.

It runs in the environment of requirements.txt: `record.py FOLDER NAME`.
"""

import base64
import json
import os
import platform
import sys
from contextlib import nullcontext
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))
from loopback import CALLER, SYSTEM, Loopback

ORDERS = {"A1": "open", "C3": "shipped"}
THREAD = "call-7"
MODEL = Loopback()


def get_order(id: str) -> dict:
    """Look an order up."""
    if id not in ORDERS:
        raise LookupError(f"orders {id} not found")
    return {"id": id, "status": ORDERS[id]}


def cancel_order(id: str) -> dict:
    """Cancel an order."""
    return {"id": id, "status": "cancelled"}


TOOLS = {tool.__name__: tool for tool in (get_order, cancel_order)}
SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}}


def result_of(name, arguments):
    try:
        return json.dumps(TOOLS[name](**arguments))
    except LookupError as error:
        return str(error)


def retried(ask, **arguments):
    import openai

    try:
        return ask(**arguments)
    except openai.InternalServerError:
        return ask(**arguments)


def openai_client():
    import openai

    return openai.OpenAI(base_url=MODEL.url, api_key="dummy", max_retries=0)


def talk_by_chat(client, turn=nullcontext):
    messages = [{"role": "system", "content": SYSTEM}]
    tools = [{"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in TOOLS]
    for line in CALLER:
        messages.append({"role": "user", "content": line})
        with turn():
            while messages[-1]["role"] != "assistant":
                reply = retried(client.chat.completions.create, model="m", messages=[*messages], tools=tools)
                messages.append(reply.choices[0].message.model_dump(exclude_none=True))
                for call in reply.choices[0].message.tool_calls or ():
                    result = result_of(call.function.name, json.loads(call.function.arguments))
                    messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return {"messages": messages}


def talk_by_responses(client, turn=nullcontext):
    items = []
    tools = [{"type": "function", "name": name, "parameters": SCHEMA} for name in TOOLS]
    for line in CALLER:
        items.append({"role": "user", "content": line})
        with turn():
            while items[-1].get("role") != "assistant":
                reply = retried(
                    client.responses.create, model="m", instructions=SYSTEM, input=[*items], tools=tools
                )
                items += [item.model_dump(exclude_none=True) for item in reply.output]
                for call in (item for item in reply.output if item.type == "function_call"):
                    result = result_of(call.name, json.loads(call.arguments))
                    items.append({"type": "function_call_output", "call_id": call.call_id, "output": result})
    return {"instructions": SYSTEM, "input": items}


def talk_by_anthropic():
    import anthropic

    client, messages = anthropic.Anthropic(base_url=MODEL.url, api_key="dummy", max_retries=1), []
    for line in CALLER:
        messages.append({"role": "user", "content": line})
        while messages[-1]["role"] != "assistant":
            reply = client.messages.create(model="m", max_tokens=99, system=SYSTEM, messages=messages)
            messages.append({"role": "assistant", "content": reply.model_dump(mode="json")["content"]})
            results = [
                {
                    "type": "tool_result",
                    "tool_use_id": call.id,
                    "content": text,
                    "is_error": "not found" in text,
                }
                for call in reply.content
                if call.type == "tool_use" and (text := result_of(call.name, call.input))
            ]
            messages += [{"role": "user", "content": results}] * bool(results)
    return {"system": SYSTEM, "messages": messages}


class Spans:
    """An OpenTelemetry provider that keeps its spans."""

    def __init__(self):
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import SimpleSpanProcessor
        from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

        self.provider, self.exporter = TracerProvider(), InMemorySpanExporter()
        self.provider.add_span_processor(SimpleSpanProcessor(self.exporter))

    def turn(self):
        """The application's own span, which alone names the conversation."""
        attributes = {"gen_ai.conversation.id": THREAD}
        return self.provider.get_tracer("shop").start_as_current_span("turn", attributes=attributes)

    def as_otlp(self):
        """One request for each span. OTLP's JSON differs from protobuf's in writing ids in hex."""
        from google.protobuf.json_format import MessageToDict
        from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans

        for span in self.exporter.get_finished_spans():
            request = MessageToDict(encode_spans([span]), use_integers_for_enums=True)
            written = request["resourceSpans"][0]["scopeSpans"][0]["spans"][0]
            for key in {"traceId", "spanId", "parentSpanId"} & written.keys():
                written[key] = base64.b64decode(written[key]).hex()
            yield request

    def as_console(self):
        return [json.loads(span.to_json()) for span in self.exporter.get_finished_spans()]


def otel_openai(talk):
    os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "SPAN_ONLY"
    from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor

    spans = Spans()
    OpenAIInstrumentor().instrument(tracer_provider=spans.provider)
    talk(openai_client(), spans.turn)
    return spans.as_otlp()


def openinference(talk):
    from openinference.instrumentation import using_session
    from openinference.instrumentation.openai import OpenAIInstrumentor

    spans = Spans()
    OpenAIInstrumentor().instrument(tracer_provider=spans.provider)
    talk(openai_client(), lambda: using_session(THREAD))
    return spans.as_otlp()


def pydantic_ai():
    import openai
    from pydantic_ai import Agent, InstrumentationSettings, ModelRetry
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    spans, history = Spans(), []
    Agent.instrument_all(InstrumentationSettings(tracer_provider=spans.provider))
    client = openai.AsyncOpenAI(base_url=MODEL.url, api_key="dummy", max_retries=1)
    model = OpenAIChatModel("m", provider=OpenAIProvider(openai_client=client))
    agent = Agent(model, instructions=SYSTEM, tools=[cancel_order])

    @agent.tool_plain(name="get_order")
    def look(id: str) -> dict:
        try:
            return get_order(id)
        except LookupError as error:
            raise ModelRetry(str(error)) from None

    for line in CALLER:
        history = agent.run_sync(line, message_history=history, conversation_id=THREAD).all_messages()
    return spans.as_console()


def langsmith_client():
    import langsmith

    info = {
        "batch_ingest_config": {
            "use_multipart_endpoint": False,
            "size_limit": 100,
            "size_limit_bytes": None,
            "scale_up_qsize_trigger": 1000,
            "scale_up_nthreads_limit": 1,
            "scale_down_nempty_trigger": 4,
        }
    }
    return langsmith.Client(api_url=MODEL.url, api_key="dummy", info=info, omit_traced_runtime_info=True)


def talk_by_langchain(callback, metadata):
    from langchain.agents import create_agent
    from langchain_core.tools import StructuredTool, ToolException
    from langchain_openai import ChatOpenAI

    def look(id: str) -> dict:
        """Look an order up."""
        try:
            return get_order(id)
        except LookupError as error:
            raise ToolException(str(error)) from None

    tools = [StructuredTool.from_function(look, name="get_order", handle_tool_error=True), cancel_order]
    model = ChatOpenAI(model="m", base_url=MODEL.url, api_key="dummy", max_retries=1)
    agent, messages = create_agent(model, tools, system_prompt=SYSTEM), []
    for line in CALLER:
        config = {"callbacks": [callback], "metadata": metadata}
        messages = agent.invoke({"messages": [*messages, ("user", line)]}, config)["messages"]


def langsmith_langchain():
    from langchain_core.tracers import LangChainTracer

    client = langsmith_client()
    talk_by_langchain(LangChainTracer(client=client), {"thread_id": THREAD})
    client.flush()
    return as_langsmith_exports()


def langsmith_openai():
    from langsmith import trace, tracing_context
    from langsmith.wrappers import wrap_openai

    client = langsmith_client()
    with tracing_context(enabled=True, client=client):
        talk_by_chat(wrap_openai(openai_client()), lambda: trace("turn", metadata={"thread_id": THREAD}))
    client.flush()
    return as_langsmith_exports()


def langfuse(through_langchain):
    from langfuse import Langfuse, propagate_attributes
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    spans = Spans()
    keys = {"public_key": "dummy", "secret_key": "dummy", "base_url": MODEL.url}
    Langfuse(**keys, tracer_provider=spans.provider, span_exporter=InMemorySpanExporter())
    if through_langchain:
        from langfuse.langchain import CallbackHandler

        talk_by_langchain(CallbackHandler(), {"langfuse_session_id": THREAD})
    else:
        import langfuse.openai  # noqa: F401 (importing it patches the client)

        talk_by_chat(openai_client(), lambda: propagate_attributes(session_id=THREAD))
    return spans.as_otlp()


def as_langsmith_exports():
    """The runs that the tracer sent, as the client's own type writes them."""
    from langsmith.schemas import Run

    return [Run(**run).model_dump(mode="json") for run in MODEL.runs.values()]


def as_langfuse_page(requests):
    """The spans that the SDK sent, in the type of its API's answer. This stands in for Langfuse's server."""
    from langfuse.api import ObservationsV2Response

    def observation(span):
        found = {each["key"]: next(iter(each["value"].values())) for each in span["attributes"]}
        own = {key: found.get(f"langfuse.observation.{key}") for key in ("input", "output", "level")}
        times = {f"{end}_time": int(span[f"{end}TimeUnixNano"]) // 10**6 for end in ("start", "end")}
        return (
            own
            | times
            | {
                "id": span["spanId"],
                "trace_id": span["traceId"],
                "parent_observation_id": span.get("parentSpanId"),
                "project_id": "shop",
                "session_id": found.get("session.id"),
                "name": span["name"],
                "type": found["langfuse.observation.type"].upper(),
            }
        )

    data = [observation(request["resourceSpans"][0]["scopeSpans"][0]["spans"][0]) for request in requests]
    page = ObservationsV2Response.model_validate({"data": data[::-1], "meta": {}})
    assert not any(each.model_extra for each in page.data)
    return [json.loads(page.json())]


RECORDERS = {
    "otel-chat": lambda: otel_openai(talk_by_chat),
    "otel-responses": lambda: otel_openai(talk_by_responses),
    "pydantic-ai": pydantic_ai,
    "openinference-chat": lambda: openinference(talk_by_chat),
    "openinference-responses": lambda: openinference(talk_by_responses),
    "langsmith-langchain": langsmith_langchain,
    "langsmith-openai": langsmith_openai,
    "langfuse-langchain": lambda: langfuse(through_langchain=True),
    "langfuse-openai": lambda: langfuse(through_langchain=False),
    "langfuse-api": lambda: as_langfuse_page(langfuse(through_langchain=True)),
    "openai-chat": lambda: [talk_by_chat(openai_client())],
    "openai-responses": lambda: [talk_by_responses(openai_client())],
    "anthropic": lambda: [talk_by_anthropic()],
}

if __name__ == "__main__":
    folder, name = sys.argv[1:]
    text = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in RECORDERS[name]())
    # Tracebacks name the files of this checkout, and LangChain names the machine's kernel.
    for private in (sys.prefix, str(Path(__file__).resolve().parents[3]), platform.platform()):
        text = text.replace(private, "")
    Path(folder, f"{name}.jsonl").write_text(text)
