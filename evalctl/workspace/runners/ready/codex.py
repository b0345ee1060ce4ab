"""Codex, read from the JSON events of `codex exec`."""

from typing import Any

from evalctl.workspace.runners.ready.protocol import AgentLog, ReadyRunner, json_lines


def _read(log: AgentLog, content: bytes, model: str) -> None:
    for event in json_lines(content):
        if event["type"] == "item.completed":
            _read_item(log, event["item"])
        elif event["type"] == "turn.failed":
            log.refused(event["error"]["message"])
        elif event["type"] == "turn.completed":
            usage = event["usage"]
            read, written = usage["cached_input_tokens"], usage.get("cache_write_input_tokens", 0)
            log.spent(
                model=model,
                input_tokens=usage["input_tokens"] - read - written,
                output_tokens=usage["output_tokens"],
                cache_read_tokens=read,
                cache_write_tokens=written,
                calls=0,
            )
    log.is_counted = bool(log.usage) or not log.steps  # It counts nothing until its turn is complete.


def _read_item(log: AgentLog, item: dict[str, Any]) -> None:
    if item["type"] == "agent_message":
        log.said(item["text"])
    elif item["type"] not in ("reasoning", "error"):
        outcome = ("id", "type", "status", "exit_code", "aggregated_output")
        log.called(item["id"], item["type"], {key: item[key] for key in item if key not in outcome})
        log.got(item["id"], item.get("aggregated_output", ""), ok=item.get("status") in (None, "completed"))


RUNNER = ReadyRunner(
    program="codex",
    install="npm install -g @openai/codex",
    command=(
        '[ -z "${CODEX_API_KEY:=${OPENAI_API_KEY}}" ] || export CODEX_API_KEY;'
        " exec codex exec --json --skip-git-repo-check --ephemeral --ignore-user-config"
        ' --sandbox "${EVALCTL_CODEX_SANDBOX}" "--model=${EVALCTL_MODEL}"'
        " -c check_for_update_on_startup=false -c analytics.enabled=false -c feedback.enabled=false"
        ' ${OPENAI_BASE_URL:+"--config=openai_base_url=${OPENAI_BASE_URL}"}'
        ' - <"${EVALCTL_TASK_FILE}" >"${EVALCTL_AGENT_LOG}"'
    ),
    log="codex.jsonl",
    read=_read,
    inherits=("OPENAI_BASE_URL",),
    secrets=("OPENAI_API_KEY", "CODEX_API_KEY"),
    settings={"EVALCTL_CODEX_SANDBOX": "workspace-write"},
    # Its own sandbox needs namespaces that a container does not give.
    settings_in_sandbox={"EVALCTL_CODEX_SANDBOX": "danger-full-access"},
    needs_model=True,  # Its log does not name the model, so there would be nothing to price.
)
