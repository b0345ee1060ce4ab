"""From `--agent` and `--user` to the two sides. Nothing here runs the agent's code."""

import re
from collections.abc import Sequence
from typing import Any

from evalctl.contract.codes import Code
from evalctl.contract.credentials import mask_url
from evalctl.contract.errors import EvalctlError
from evalctl.contract.suggest import unknown
from evalctl.conversation.agents import python_source
from evalctl.conversation.agents.files import NODE_SUFFIXES
from evalctl.conversation.agents.noop import NoopAgents
from evalctl.conversation.agents.python import PythonAgents
from evalctl.conversation.agents.python_source import PythonSource
from evalctl.conversation.callers.python import PythonCallers
from evalctl.conversation.callers.scripted import ScriptedCallers, SilentCallers
from evalctl.conversation.serving.server import WorldServer
from evalctl.conversation.trials.sides import Agents, Callers
from evalctl.examples import DEMO_AGENTS
from evalctl.models.choice import family_of

DEFAULT_MODEL = "claude"

_URL = re.compile(r"https?://", re.IGNORECASE)
_FILE = re.compile(r"(?P<path>.+\.py)(:(?P<name>\w+))?", re.DOTALL)
_MODULE = re.compile(r"(?!scripted:)(?P<module>[^\W\d]\w*(\.\w+)*)(:(?P<name>\w+))")
_AGENT_FILE_SUFFIXES = (".yaml", ".yml")
_MODEL_FORMS = "claude[:MODEL], openai:MODEL, bedrock:ID"
_AGENT_FORMS = (
    f"{_MODEL_FORMS}, agent.yaml, path/to/agent.py[:Name], package.module:Name, agent.mjs, "
    "an http(s):// URL, noop, or a scripted:* agent"
)


def is_built_in(spec: str) -> bool:
    """Whether a spec names nothing but evalctl's own code, so that it is safe to take from a stored run."""
    return spec in ("noop", "scripted", *DEMO_AGENTS) or family_of(spec) is not None


def default_caller(agent: object) -> str:
    return "scripted" if agent in ("noop", *DEMO_AGENTS) else DEFAULT_MODEL


def judge_spec(given: str | None) -> str | None:
    """The spec that `--judge` stands for.

    A Claude model's bare name will do, as it does for `run --model`.
    """
    return f"claude:{given}" if given and given.startswith("claude-") else given


def is_url(spec: object) -> bool:
    return isinstance(spec, str) and _URL.match(spec) is not None


def choose_agents(spec: Any, headers: Sequence[str], server: WorldServer, timeout: float) -> Agents:
    """Any agent but a model. `spec` is text, or from the Python API an agent class."""
    if not isinstance(spec, str):
        return PythonAgents(python_source.from_class(spec), server, spec)
    if spec == "noop":
        return NoopAgents()
    if spec in DEMO_AGENTS:
        return PythonAgents(
            PythonSource(spec=spec, name="Agent", file=None, module=DEMO_AGENTS[spec]), server
        )
    if _URL.match(spec):
        from evalctl.conversation.agents.http import HttpAgents

        return HttpAgents(spec, headers)
    if spec.lower().endswith(_AGENT_FILE_SUFFIXES):
        from evalctl.conversation.agents.deployed.agents import DeployedAgents

        return DeployedAgents(spec, server, timeout)
    if spec.endswith(NODE_SUFFIXES):
        from evalctl.conversation.agents.node.agents import NodeAgents

        return NodeAgents(spec)
    if match := _FILE.fullmatch(spec):
        return PythonAgents(python_source.from_file(match["path"], match["name"]), server)
    if match := _MODULE.fullmatch(spec):
        return PythonAgents(python_source.from_module(match["module"], match["name"]), server)
    raise _unknown_spec("--agent", "agent", spec, ["noop", *DEMO_AGENTS], f"Use {_AGENT_FORMS}.")


def choose_callers(spec: Any, timeout: float) -> Callers:
    """Any caller but a model. `spec` is text, or from the Python API a class."""
    if not isinstance(spec, str):
        return PythonCallers(python_source.from_class(spec, "caller"), timeout, spec)
    if spec == "scripted":
        return ScriptedCallers()
    if spec == "silent":
        return SilentCallers()
    if match := _FILE.fullmatch(spec):
        return PythonCallers(python_source.from_file(match["path"], match["name"], "caller"), timeout)
    if match := _MODULE.fullmatch(spec):
        return PythonCallers(python_source.from_module(match["module"], match["name"], "caller"), timeout)
    hint = f"Use {_MODEL_FORMS}, scripted, path/to/caller.py[:Name] or package.module:Name."
    raise _unknown_spec("--user", "caller", spec, ["scripted"], hint)


def _unknown_spec(flag: str, role: str, spec: str, built_in: list[str], hint: str) -> EvalctlError:
    # A Claude model's bare name lacks only its prefix.
    near = ["claude", *built_in, *([f"claude:{spec}"] if spec.startswith("claude-") else [])]
    message = f'{flag}: "{mask_url(spec)}" names no {role}.'
    return unknown(Code.CASE_INVALID, message, mask_url(spec), near, hint, flag=flag)
