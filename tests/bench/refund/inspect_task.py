"""domain.yaml as an Inspect AI task: the same prompt, lines, tools and final check."""

import json
from pathlib import Path

import yaml
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import CORRECT, INCORRECT, Score, accuracy, scorer
from inspect_ai.solver import solver, use_tools
from inspect_ai.tool import ToolDef
from inspect_ai.util import store

DOMAIN = yaml.safe_load(Path(__file__).with_name("domain.yaml").read_text())
ORDERS = {row["id"]: row for row in DOMAIN["world"]["tables"]["orders"]["rows"]}
[CASE] = DOMAIN["tasks"]


def order_tool(spec):
    async def execute(id: str):
        order = store().get(id, ORDERS[id]) | spec["ops"][0].get("set", {})
        store().set(id, order)
        return json.dumps(order)

    parameters = {name: param["description"] for name, param in spec["params"].items()}
    return ToolDef(execute, spec["name"], spec["description"], parameters).as_tool()


@solver
def converse(lines):
    async def solve(state, generate):
        state = await generate(state)
        for line in lines:
            state.messages.append(ChatMessageUser(content=line))
            state = await generate(state)
        return state

    return solve


@scorer(metrics=[accuracy()])
def final_state():
    [wanted] = CASE["expect"]["state"]

    async def score(state, target):
        holds = wanted["fields"].items() <= state.store.get(wanted["key"], {}).items()
        return Score(value=CORRECT if holds else INCORRECT)

    return score


@task
def refund():
    opening, *lines = CASE["user"]["script"]
    return Task(
        dataset=[Sample([ChatMessageSystem(content=DOMAIN["policy"]), ChatMessageUser(content=opening)])],
        solver=[use_tools(*map(order_tool, DOMAIN["tools"])), converse(lines)],
        scorer=final_state(),
    )
