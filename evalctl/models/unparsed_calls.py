"""Tool calls that a server's tool parser failed to read, and passed on as text or under a garbled name."""

import re
from collections.abc import Collection

_SIGN_OF_A_CALL = re.compile(r"[<[{(=:]")
# What the chat templates of open models put before a call.
_MARKUP = re.compile(
    r"<(?:\w+:)?(?:tool_?calls?|function_?calls?|tool_use|start_function_call)>"
    r"|<(?:function|invoke)(?:=| name=)"
    r"|<\|(?:tool_?calls?\w*|python_tag|python_start|START_ACTION|action_start)\|?>"
    r"|<\uff5c(?:tool\u2581call|DSML\uff5c)"
    r"|\[TOOL_(?:CALLS|REQUEST)\]|to=functions\.|functools\[|```tool_(?:code|call)",
    re.IGNORECASE,
)
_JSON_NAME = re.compile(
    r"""["'](?:name|function|tool|tool_name|action)["']\s*:\s*["'](?:functions\.)?([\w-]+)["']"""
)
_JSON_ARGUMENTS = re.compile(r"""["'](?:arguments|parameters|args|input|action_input)["']\s*:""")
# Lines that are nothing but a call. Each pattern captures the tool's name.
_CALLS_ALONE = tuple(
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"""^[\[`]?(?:functions\.)?([\w-]+)\((?:(?:\w+ ?=|["'{]).*|)\)[\]`]?[ \t]*$""",  # [cancel(id="A1")]
        r"^\[?(?:functions\.)?([\w-]+)\(\n[ \t]*\w+ ?=",  # The same, over several lines.
        r'^(?:functions\.)?([\w-]+) ?\{".*\}[ \t]*$',  # cancel{"id": "A1"}
        r"^Action: ?([\w-]+)\s+Action Input:",
        r"^<([\w-]+)>\s*[<{]",  # <cancel><id>A1</id></cancel>
    )
)
_SENTENCE = re.compile(r"^[^\W\d_].*[.?!][ \t]*$", re.MULTILINE)
_CONTROL_TOKEN = re.compile(r"<\||\|>|<\uff5c|</?(?:tool_call|function|arg_key)|\[(?:TOOL_CALLS|ARGS)\]")
_WORD = re.compile(r"[\w-]+")


def tools_called_in(text: str, tools: Collection[str]) -> frozenset[str] | None:
    """The tools that a text calls, as far as their names can be read. None if it holds no call."""
    if not _SIGN_OF_A_CALL.search(text):
        return None
    if markup := _MARKUP.search(text):
        rest = text[markup.end() :]
        named = _tools_named(rest, tools)
        if named or "{" in rest or not rest.strip():
            return named
    names = [name for pattern in _CALLS_ALONE for name in pattern.findall(text)]
    names += _JSON_NAME.findall(text) if _JSON_ARGUMENTS.search(text) else []
    return frozenset(name for name in names if name in tools) or None


def has_markup(text: str) -> bool:
    return _MARKUP.search(text) is not None


def is_only_quoted(text: str, tools: Collection[str]) -> bool:
    """Whether the text has no call but in the middle of a sentence."""
    return tools_called_in(_SENTENCE.sub("", text), tools) is None


def tools_meant_by(name: str, tools: Collection[str]) -> frozenset[str] | None:
    """The tools in a name that has a piece of a chat template in it. None for any other name."""
    named = _tools_named(name, tools)
    is_garbled = _CONTROL_TOKEN.search(name) or (named and name.startswith("functions."))
    return named if is_garbled else None


def _tools_named(text: str, tools: Collection[str]) -> frozenset[str]:
    return frozenset(word for word in _WORD.findall(text) if word in tools)
