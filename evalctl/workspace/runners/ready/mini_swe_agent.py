"""mini-swe-agent, read from the trajectory that it saves after each step."""

import json
from typing import Any

from evalctl.workspace.runners.ready.protocol import AgentLog, ReadyRunner

# The exceptions of LiteLLM, through which it calls every provider.
# fmt: off
_PROVIDER_ERRORS = (
    "APIConnectionError", "APIError", "AuthenticationError", "BadGatewayError", "BadRequestError",
    "InternalServerError", "NotFoundError", "PermissionDeniedError", "RateLimitError",
    "ServiceUnavailableError", "Timeout",
)
# fmt: on
_SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


def _read(log: AgentLog, content: bytes, model: str) -> None:
    for message in json.loads(content)["messages"]:
        extra = message.get("extra", {})
        if isinstance(response := extra.get("response"), dict):
            _add_call(log, response, extra.get("cost"), model)
        if message.get("role") == "assistant":
            log.said(message["content"] or "")
            for action in extra["actions"]:
                if action["command"] != _SUBMIT:
                    log.called(action["tool_call_id"], "bash", {"command": action["command"]})
        elif message.get("role") == "tool":
            log.got(message["tool_call_id"], extra["raw_output"], ok=extra["returncode"] == 0)
        elif extra.get("exit_status") in _PROVIDER_ERRORS:
            log.refused(message["content"])


def _add_call(log: AgentLog, response: dict[str, Any], cost: float | None, model: str) -> None:
    usage = response["usage"]
    read = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
    written = usage.get("cache_creation_input_tokens") or 0
    log.spent(
        model=response.get("model") or model,
        input_tokens=usage["prompt_tokens"] - read - written,
        output_tokens=usage["completion_tokens"],
        cache_read_tokens=read,
        cache_write_tokens=written,
        cost_usd=cost or None,  # It gives 0 for a model whose price it does not know.
    )


RUNNER = ReadyRunner(
    program="mini",
    install="pipx install mini-swe-agent",
    command=(
        'exec mini "--task=$(cat "${EVALCTL_TASK_FILE}")" "--model=${EVALCTL_MODEL}"'
        ' --yolo --exit-immediately --cost-limit 0 --output "${EVALCTL_AGENT_LOG}" </dev/null >/dev/null'
    ),
    log="mini-swe-agent.json",
    read=_read,
    inherits=("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"),
    secrets=("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY"),
    settings={
        "MSWEA_CONFIGURED": "true",
        "MSWEA_COST_TRACKING": "ignore_errors",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    },
    needs_model=True,
)
