"""Tells a framework's own agent from a class that evalctl can talk to, and says how to connect one."""

import inspect
import re
import sys
from pathlib import Path
from typing import Any

from evalctl.conversation.agents.exchange import cannot_start

LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
HOW_TO_CONNECT = (
    "If it runs as a service, give --agent a YAML file that says how to reach it "
    "(`evalctl robot-docs page deployed-agents`). Otherwise wrap it in a class of your own, with "
    "__init__(self, session) and reply(self, message), point its tools at session.world_url or "
    "session.mcp_url, and name that class, as in agent.py:MyAgent (`evalctl robot-docs page agents`)."
)

_AGENT_CLASS = re.compile(r".*(Agent|Graph|Crew)")


def framework_class(value: Any) -> str | None:
    """The installed agent class that `value` is, derives from or is an instance of, as `crewai.Agent`.

    None for anything with a `reply`, which may be an agent in evalctl's sense as well.
    """
    kind = value if isinstance(value, type) else type(value)
    set_in_init = getattr(getattr(inspect.getattr_static(kind, "__init__"), "__code__", None), "co_names", ())
    if hasattr(kind, "reply") or "reply" in set_in_init:
        return None
    for base in kind.__mro__:
        file = getattr(sys.modules.get(base.__module__), "__file__", None) or ""
        if _AGENT_CLASS.fullmatch(base.__name__) and not LIBRARY_FOLDERS.isdisjoint(Path(file).parts):
            return f"{base.__module__.partition('.')[0]}.{base.__name__}"
    return None


def refuse_framework_agent(spec: str, name: str, value: Any, hint: str = HOW_TO_CONNECT) -> None:
    """Raises if the value is a framework's own agent.

    Before anything calls it: some take their first argument for a prompt, and ask a model.
    """
    if framework := framework_class(value):
        what = "class" if isinstance(value, type) else "object"
        cause = f'"{name}" is a framework\'s own agent {what} ({framework}), which has no reply(message).'
        raise cannot_start(spec, cause, hint)
