"""The provider for any model on Bedrock, through the Converse API."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from evalctl.contract.credentials import mask_url
from evalctl.models import wire
from evalctl.models.chat import ChatMessage, ChatRequest, ChatTool, ModelReply, StopReason, UserMessage
from evalctl.models.connections import secrets_in
from evalctl.models.failures import ChatError, refused, unreachable
from evalctl.models.providers import aws, updates
from evalctl.scores.usage import TokenCounts

# boto3 blocks, so each call in flight has a thread. They are started only as needed.
_MOST_CALLS_AT_ONCE = 4096
_STOPS: dict[str, StopReason] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "guardrail_intervened": "refusal",
    "content_filtered": "refusal",
    "malformed_model_output": "malformed",
    "malformed_tool_use": "malformed",
}


class ConverseChat:
    """A `Chat` with a model on Bedrock's Converse API, through boto3."""

    def __init__(self, model: str, region: str | None, profile: str | None) -> None:
        self.model, self.base_url = model, ""
        self._region, self._profile = region, profile
        self._threads = ThreadPoolExecutor(_MOST_CALLS_AT_ONCE, "evalctl-bedrock")
        self._client: Any = None
        self._account: aws.AwsAccount | None = None

    @property
    def secrets(self) -> list[str]:
        url = self._client.meta.endpoint_url if self._client else ""
        return [*secrets_in(url), *(self._account.secrets if self._account else ())]

    def load(self) -> None:
        account = self._account = aws.AwsAccount(self._region, self._profile)
        from botocore.config import Config
        from botocore.exceptions import BotoCoreError

        config = Config(
            retries={"total_max_attempts": 1},
            connect_timeout=wire.CONNECT_SECONDS,
            read_timeout=wire.REPLY_SECONDS,
            max_pool_connections=_MOST_CALLS_AT_ONCE,
            signature_version="bearer" if account.token else "v4",
        )
        try:
            self._client = account.session.client("bedrock-runtime", config=config)
        except (BotoCoreError, ValueError) as error:
            hint = "Check the region and the AWS_ENDPOINT_URL variables."
            raise ChatError("fatal", "boto3 cannot be set up", mask_url(str(error)), hint=hint) from None
        self.base_url = mask_url(self._client.meta.endpoint_url)

    async def check(self) -> None:
        """Bedrock has no free call that a right to invoke models is sure to cover."""

    async def complete(self, request: ChatRequest) -> ModelReply:
        body = wire.well_formed(_body(self.model, request))
        match answer := await asyncio.wrap_future(self._threads.submit(self._converse, body)):
            case {"output": {"message": {"content": list(blocks)}}}:
                return _reply(
                    blocks, str(answer.get("stopReason")), answer.get("usage"), request.show_updates
                )
        raise refused(self.base_url, 200, {}, "")

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._client is not None:
            self._client.close()

    def _converse(self, body: dict[str, Any]) -> Any:
        from botocore import exceptions
        from botocore.parsers import ResponseParserError

        try:
            return self._client.converse(**body)
        except exceptions.ClientError as error:
            if self._account is not None:
                self._account.credentials()  # If they were renewed, the error may quote the new ones.
            facts, fault = error.response["ResponseMetadata"], error.response.get("Error", {})
            said = f"{fault.get('Code')}: {fault.get('Message')}"
            raise refused(self.base_url, facts["HTTPStatusCode"], facts["HTTPHeaders"], said) from None
        except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
            sent = isinstance(error, exceptions.HTTPClientError)
            raise unreachable(self.base_url, error, broken_off=sent, trust_variable="AWS_CA_BUNDLE") from None
        except exceptions.ParamValidationError as error:
            raise ChatError("rejected", "boto3 refused the request", str(error)) from None
        except exceptions.BotoCoreError as error:
            raise ChatError("fatal", "boto3 cannot make the call", str(error)) from None
        except (ResponseParserError, ValueError, TypeError, AttributeError) as error:
            # botocore's parser trusts an answer to have the shapes of its service model.
            raise refused(self.base_url, 200, {}, str(error)) from None


def _body(model: str, request: ChatRequest) -> dict[str, Any]:
    body: dict[str, Any] = {
        "modelId": model,
        "messages": [_message(message) for message in request.messages],
        "inferenceConfig": {"maxTokens": request.max_tokens},
    }
    if request.system:
        body["system"] = [{"text": request.system}]
    if tools := request.tools or _tools_called(request):
        body["toolConfig"] = {"tools": [{"toolSpec": _tool_spec(tool)} for tool in tools]}
    if request.show_updates:
        body["additionalModelRequestFields"] = {
            "thinking": updates.THINKING,
            "anthropic_beta": [updates.BETA],
        }
    if request.effort is not None:
        body["outputConfig"] = {"effort": request.effort}
    if request.json_schema is not None:
        structure = {"jsonSchema": {"name": "answer", "schema": json.dumps(request.json_schema)}}
        body.setdefault("outputConfig", {})["textFormat"] = {"type": "json_schema", "structure": structure}
    return body


def _tools_called(request: ChatRequest) -> list[ChatTool]:
    """Converse refuses a history with tool blocks unless the request has tools."""
    replies = (message for message in request.messages if isinstance(message, ModelReply))
    names = {wire.legal_name(call) for reply in replies for call in reply.calls}
    return [ChatTool(name, "", {"type": "object"}) for name in sorted(names)]


def _tool_spec(tool: ChatTool) -> dict[str, Any]:
    spec = {"name": tool.name, "inputSchema": {"json": tool.input_schema}}
    return spec | ({"description": tool.description} if tool.description else {})


def _message(message: ChatMessage) -> dict[str, Any]:
    if isinstance(message, UserMessage):
        return {"role": "user", "content": [{"text": wire.non_empty(message.text)}]}
    if isinstance(message, ModelReply):
        return {"role": "assistant", "content": message.echo or [{"text": wire.non_empty(message.text)}]}
    # Always text, since a `json` block must be an object, and no `status`, which some models refuse.
    results = [
        {"toolUseId": result.call_id, "content": [{"text": result.text}]} for result in message.outputs
    ]
    return {"role": "user", "content": [{"toolResult": result} for result in results]}


def _reply(blocks: list[Any], stop_reason: str, usage: object, shows_updates: bool) -> ModelReply:
    stop = _STOPS.get(stop_reason, "done")
    texts, calls, echo = [], [], []
    for block in blocks:
        match block:
            case {"reasoningContent": {"reasoningText": {"text": str(text)}}} if (
                shows_updates and text.strip()
            ):
                texts.append(text)
        match block:
            case {"text": str(text)} if text.strip():
                texts.append(text)
                echo.append(block)
            case {"toolUse": dict(use)} if stop == "done":
                calls.append(call := wire.make_call(use.get("toolUseId"), use.get("name"), use.get("input")))
                legal = {"name": wire.legal_name(call), "input": wire.legal_arguments(call)}
                echo.append({"toolUse": {"toolUseId": call.id, **legal}})
            case {"reasoningContent": {"redactedContent": _} | {"reasoningText": {"signature": _}}}:
                echo.append(block)
            case {"reasoningContent": {"reasoningText": _}} if stop == "done":
                echo.append(block)
    if not echo or "reasoningContent" in echo[-1]:
        echo.append({"text": wire.SILENCE})
    tokens = TokenCounts(
        input_tokens=wire.token_count(usage, "inputTokens"),
        output_tokens=wire.token_count(usage, "outputTokens"),
        cache_read_tokens=wire.token_count(usage, "cacheReadInputTokens"),
        cache_write_tokens=wire.token_count(usage, "cacheWriteInputTokens"),
    )
    return ModelReply(text="\n".join(texts), calls=tuple(calls), stop=stop, tokens=tokens, echo=echo)
