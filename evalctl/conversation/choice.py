"""From `--agent` and `--user` to the two sides. Nothing here runs the agent's code."""

import inspect
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from evalctl.contract.codes import Code
from evalctl.contract.credentials import mask_url
from evalctl.contract.errors import EvalctlError
from evalctl.contract.suggest import unknown
from evalctl.conversation.agents import python_source
from evalctl.conversation.agents.noop import NoopAgents
from evalctl.conversation.agents.python import PythonAgents
from evalctl.conversation.agents.python_source import PythonSource
from evalctl.conversation.callers.scripted import ScriptedCallers, SilentCallers
from evalctl.conversation.sides import Agents, Callers
from evalctl.examples import DEMO_AGENTS
from evalctl.models.choice import family_of
from evalctl.runs.record import Participant

DEFAULT_MODEL = "claude"

_URL = re.compile(r"https?://", re.IGNORECASE)
_FILE = re.compile(r"(?P<path>.+\.py)(:(?P<name>\w+))?", re.DOTALL)
_MODULE = re.compile(r"(?!scripted:)(?P<module>[^\W\d]\w*(\.\w+)*)(:(?P<name>\w+))")
# The CommonJS suffixes are here so that they get the bridge's error, which says what to do.
_NODE_SUFFIXES = (".mjs", ".js", ".mts", ".ts", ".cjs", ".cts")
_MODEL_FORMS = "claude[:MODEL], openai:MODEL, bedrock:ID"
_AGENT_FORMS = (
    f"{_MODEL_FORMS}, path/to/agent.py[:Name], package.module:Name, agent.mjs, an http(s):// URL, noop, "
    "or a scripted:* agent"
)


def is_built_in(spec: str) -> bool:
    """Whether a spec names nothing but evalctl's own code, so that it is safe to take from a stored run."""
    return spec in ("noop", "scripted", *DEMO_AGENTS) or family_of(spec) is not None


def default_caller(agent: object) -> str:
    return "scripted" if agent in ("noop", *DEMO_AGENTS) else DEFAULT_MODEL


def is_url(spec: object) -> bool:
    return isinstance(spec, str) and _URL.match(spec) is not None


def require_http(spec: object, headers: Sequence[str]) -> None:
    if headers and not is_url(spec):
        message = "--agent-header is for an HTTP agent, and this agent is not one."
        raise EvalctlError(
            Code.CASE_INVALID, message, "Remove it, or give --agent a URL.", flag="--agent-header"
        )


def choose_agents(spec: Any, headers: Sequence[str]) -> Agents:
    """Any agent but a model. `spec` is text, or from the Python API an agent class."""
    if not isinstance(spec, str):
        return _from_class(spec)
    if spec == "noop":
        return NoopAgents()
    if spec in DEMO_AGENTS:
        return PythonAgents(
            PythonSource(spec=spec, name="Agent", file=None, module=DEMO_AGENTS[spec]), Participant(spec=spec)
        )
    if _URL.match(spec):
        from evalctl.conversation.agents.http import HttpAgents

        return HttpAgents(spec, headers)
    if spec.endswith(_NODE_SUFFIXES):
        from evalctl.conversation.agents.node import NodeAgents

        return NodeAgents(spec)
    if match := _FILE.fullmatch(spec):
        return _from_source(python_source.from_file(match["path"], match["name"] or "Agent"))
    if match := _MODULE.fullmatch(spec):
        return _from_source(python_source.from_module(match["module"], match["name"]))
    message = f'--agent: "{mask_url(spec)}" names no agent.'
    raise unknown(
        Code.CASE_INVALID,
        message,
        mask_url(spec),
        _near(spec, "noop", *DEMO_AGENTS),
        f"Use {_AGENT_FORMS}.",
        flag="--agent",
    )


def choose_callers(spec: str) -> Callers:
    if spec == "scripted":
        return ScriptedCallers()
    if spec == "silent":
        return SilentCallers()
    message, hint = f'--user: "{mask_url(spec)}" names no caller.', f"Use {_MODEL_FORMS} or scripted."
    raise unknown(Code.CASE_INVALID, message, mask_url(spec), _near(spec, "scripted"), hint, flag="--user")


def _near(spec: str, *names: str) -> list[str]:
    """The specs to suggest from. A Claude model's bare name lacks only its prefix."""
    return ["claude", *names, *([f"claude:{spec}"] if spec.startswith("claude-") else [])]


def _from_source(source: PythonSource, make: Any = None) -> Agents:
    return PythonAgents(source, Participant(spec=source.spec, digest=python_source.digest(source)), make)


def _from_class(agent: Any) -> Agents:
    name = getattr(agent, "__qualname__", type(agent).__qualname__)
    file = None
    with suppress(TypeError, OSError):  # A class defined in a notebook has no file.
        file = Path(inspect.getfile(agent))
    spec = f"{getattr(agent, '__module__', '__main__')}:{name}"
    return _from_source(
        PythonSource(spec=spec, name=name, file=file if file and file.is_file() else None), agent
    )
