"""Claude Code, read from its stream of JSON events."""

from typing import Any

from evalctl.workspace.runners.ready.protocol import AgentLog, ReadyRunner, json_lines


def _read(log: AgentLog, content: bytes, model: str) -> None:
    calls: dict[str, dict[str, Any]] = {}
    result = None
    for event in json_lines(content):
        if event["type"] == "assistant" and not event.get("is_api_error_message"):
            calls.setdefault(event["message"]["id"], event["message"])
            _read_blocks(log, event["message"]["content"], is_agents=True)
        elif event["type"] == "user" and isinstance(event["message"]["content"], list):
            _read_blocks(log, event["message"]["content"], is_agents=False)
        elif event["type"] == "stream_event" and event["event"]["type"] == "message_delta":
            if call := calls.get(event.get("api_message_id", "")):  # Only this has its output tokens.
                call["usage"] |= {name: n for name, n in event["event"]["usage"].items() if n is not None}
        elif event["type"] == "result":
            result = event
    if result is None:  # It was killed, and never gave its totals.
        for call in calls.values():
            _add_call(log, call)
        return
    for name, total in result["modelUsage"].items():
        log.spent(
            model=name,
            input_tokens=total["inputTokens"],
            output_tokens=total["outputTokens"],
            cache_read_tokens=total["cacheReadInputTokens"],
            cache_write_tokens=total["cacheCreationInputTokens"],
            calls=sum(call["model"] == name for call in calls.values()),
            cost_usd=total["costUSD"] if total.get("costBasis", "list") == "list" else None,
        )
    if result.get("terminal_reason") == "api_error" or result.get("api_error_status"):
        log.refused(result["result"])


def _read_blocks(log: AgentLog, blocks: list[dict[str, Any]], *, is_agents: bool) -> None:
    for block in blocks:
        if block["type"] == "text" and is_agents:
            log.said(block["text"])
        elif block["type"] == "tool_use":
            log.called(block["id"], block["name"], block["input"])
        elif block["type"] == "tool_result":
            given = block.get("content", "")
            text = given if isinstance(given, str) else "\n".join(part.get("text", "") for part in given)
            log.got(block["tool_use_id"], text, ok=not block.get("is_error"))


def _add_call(log: AgentLog, call: dict[str, Any]) -> None:
    usage = call["usage"]
    log.spent(
        model=call["model"],
        input_tokens=usage["input_tokens"],
        output_tokens=usage["output_tokens"],
        cache_read_tokens=usage.get("cache_read_input_tokens") or 0,
        cache_write_tokens=usage.get("cache_creation_input_tokens") or 0,
    )


RUNNER = ReadyRunner(
    program="claude",
    install="npm install -g @anthropic-ai/claude-code",
    command=(
        "exec claude --print --output-format stream-json --verbose --include-partial-messages"
        " --no-session-persistence --setting-sources project,local"
        " --permission-mode acceptEdits --allowedTools Bash"
        ' ${EVALCTL_MODEL:+"--model=${EVALCTL_MODEL}"} <"${EVALCTL_TASK_FILE}" >"${EVALCTL_AGENT_LOG}"'
    ),
    log="claude-code.jsonl",
    read=_read,
    inherits=("ANTHROPIC_BASE_URL",),
    secrets=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
    settings=dict.fromkeys(
        ("DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"), "1"
    ),
)
