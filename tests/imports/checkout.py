"""A small checkout in tau-bench's layout, about a balloon operator, and records of conversations with it."""

import json

ENV = "co/tau_bench/envs/airline"
IMPORT = ("import", "tau-bench", "co", "--env", "airline", "-o", "balloons")

# No package of a checkout can be imported without its dependencies, nor be run by the import.
_TRAP = "open('ran', 'w')\nimport a_model_client_that_is_not_installed\n"

_TOOL = """\
import json

from tau_bench.envs.tool import Tool


class {owner}(Tool):
    @staticmethod
    def invoke(data, {params}):
        {body}

    @staticmethod
    def get_info():
        return {{"type": "function", "function": {info!r}}}
"""

_TOOLS = {
    "find_ride": (
        {"ride": "string"},
        ["rides = data['rides']", "return json.dumps(rides[ride]) if ride in rides else 'Error: no ride'"],
    ),
    "board": (
        {"ride": "string", "party": "array"},
        [
            "row = data['rides'][ride]",
            "party.append('pilot')",
            "row['party'] = party",
            "if len(party) > row['places']:",
            "    return 'Error: the basket is full'",
            "return 'Boarded.'",
        ],
    ),
    "transfer_to_human_agents": ({"why": "string"}, ["return 'Passed on.'"]),
}

TASKS = """\
from tau_bench.types import Action, Task

TASKS_TEST = [
    Task(
        user_id="ada",
        instruction="Put Ada on ride 007: no 'extras', " "yes?\\n  # Say  thanks. ",
        actions=[
            Action(name="find_ride", kwargs={"ride": "nowhere"}),
            Action(name="board", kwargs={"ride": "007", "party": ["Ada"]}),
        ],
        outputs=[],
    ),
    Task(user_id="bo", instruction="Ask about ride 007.", actions=[], outputs=["1250", "Dawn", "4"]),
    Task(
        user_id="cy",
        instruction="Insist on a night flight.",
        actions=[Action(name="transfer_to_human_agents", kwargs={"why": "night"})],
        outputs=[],
    ),
]
"""

# Its first write fails, and the benchmark carries on: past the hand-off too.
FAULTY_TASKS = """\
TASKS_DEV = [
    Task(
        instruction="Board three, or else one.",
        actions=[
            Action(name="board", kwargs={"ride": "007", "party": ["A", "B", "C"]}),
            Action(name="transfer_to_human_agents", kwargs={"why": "full"}),
            Action(name="respond", kwargs={"content": "Sorry."}),
            Action(name="board", kwargs={"ride": "007", "party": ["A"]}),
        ],
        outputs=[],
    ),
]
"""

RIDE = {"places": 2, "fare": 1250, "party": []}


def schema(name):
    params = _TOOLS[name][0]
    return {
        "type": "object",
        "properties": {p: {"type": t} for p, t in params.items()},
        "required": [*params],
    }


def write_checkout(cli):
    owners = {name: name.title().replace("_", "") for name in _TOOLS}
    for name, (params, body) in _TOOLS.items():
        info = {"name": name, "description": f"About {name}.", "parameters": schema(name)}
        code = _TOOL.format(
            owner=owners[name], params=", ".join(params), body="\n        ".join(body), info=info
        )
        cli.write(f"{ENV}/tools/{name}.py", code)
    imports = "".join(f"from .{name} import {owner}\n" for name, owner in owners.items())
    cli.write(f"{ENV}/tools/__init__.py", f"{_TRAP}{imports}ALL_TOOLS = [{', '.join(owners.values())}]\n")
    for package in ("co/tau_bench", "co/tau_bench/envs", ENV):
        cli.write(f"{package}/__init__.py", _TRAP)
    cli.write("co/tau_bench/envs/tool.py", "class Tool:\n    pass\n")
    cli.write("co/LICENSE", "The balloon licence.\n")
    cli.write(f"{ENV}/wiki.md", "Fly by day only.\n")
    cli.write(f"{ENV}/data/__init__.py", f"{_TRAP}FILES = ['rides.json']\n")
    cli.write(f"{ENV}/data/rides.json", json.dumps({"007": RIDE}))
    cli.write(f"{ENV}/tasks_test.py", _TRAP + TASKS)
    cli.write(f"{ENV}/tasks_dev.py", FAULTY_TASKS)


def user(text):
    return {"role": "user", "content": text}


def says(text):
    return {"role": "assistant", "content": text}


def calls(tool, args, text=None, id="c1"):
    function = {"name": tool, "arguments": args if isinstance(args, str) else json.dumps(args)}
    return {"role": "assistant", "content": text, "tool_calls": [{"id": id, "function": function}]}


def result(content, id="c1"):
    text = content if isinstance(content, str) else json.dumps(content)
    return {"role": "tool", "tool_call_id": id, "content": text}


def plain(task, trial, *messages):
    return {"task_id": task, "trial": trial, "messages": [user("Hello."), *messages]}


def episode(task, trial, *messages, reward=0.0):
    """A record as tau-bench writes it, for an episode that came to an end."""
    traj = [{"role": "system", "content": "The rules."}, user("Hello."), *messages]
    info = {"reward_info": {"reward": reward}}
    return {"task_id": task, "trial": trial, "reward": reward, "info": info, "traj": traj}


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def outcomes(cli, run):
    cases = cli.read_json(f"evals/runs/{run}/results.json")["cases"]
    return {case["id"]: [trial["outcome"] for trial in case["trials"]] for case in cases}
