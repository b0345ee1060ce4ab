"""Tool calls that a server's tool parser failed to read, and passed on as text or under a garbled name."""

import re
from collections.abc import Collection

# What the chat templates of open models put before a call.
_MARKUP = re.compile(
    r"<(?:\w+:)?(?:tool_?calls?|function_?calls?|tool_use|start_function_call)>"
    r"|<(?:function|invoke)(?:=| name=)"
    r"|<\|(?:tool_?calls?\w*|python_tag|python_start|START_ACTION|action_start)\|?>|<\uff5ctool\u2581call"
    r"|\[TOOL_(?:CALLS|REQUEST)\]|to=functions\.|functools\[|```tool_(?:code|call)",
    re.IGNORECASE,
)
_JSON_NAME = re.compile(
    r"""["'](?:name|function|tool|tool_name|action)["']\s*:\s*["'](?:functions\.)?([\w-]+)["']"""
)
_JSON_ARGUMENTS = re.compile(r"""["'](?:arguments|parameters|args|input|action_input)["']\s*:""")
# A line that is nothing but a call, as in `[cancel_order(id="A1")]`.
_CALL_ALONE = re.compile(
    r"^[\[`]?(?:functions\.)?([\w-]+)\((?:\w+ ?=.*|\{.*\}|)\)[\]`]?[ \t]*$", re.MULTILINE
)
_CONTROL_TOKEN = re.compile(r"<\||\|>|<\uff5c|</?(?:tool_call|function|arg_key)|\[(?:TOOL_CALLS|ARGS)\]")
_WORD = re.compile(r"[\w-]+")


def tools_called_in(text: str, tools: Collection[str]) -> frozenset[str] | None:
    """The tools that a text calls, as far as their names can be read. None if it holds no call."""
    if not any(mark in text for mark in "<[{(="):
        return None
    if markup := _MARKUP.search(text):
        rest = text[markup.end() :]
        named = _tools_named(rest, tools)
        if named or "{" in rest or not rest.strip():
            return named
    names = _CALL_ALONE.findall(text) + (_JSON_NAME.findall(text) if _JSON_ARGUMENTS.search(text) else [])
    return frozenset(name for name in names if name in tools) or None


def tools_meant_by(name: str, tools: Collection[str]) -> frozenset[str] | None:
    """The tools in a name that has a piece of a chat template in it. None for any other name."""
    named = _tools_named(name, tools)
    is_garbled = _CONTROL_TOKEN.search(name) or (named and name.startswith("functions."))
    return named if is_garbled else None


def _tools_named(text: str, tools: Collection[str]) -> frozenset[str]:
    return frozenset(word for word in _WORD.findall(text) if word in tools)
