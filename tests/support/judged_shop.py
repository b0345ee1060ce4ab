"""The shop domain with criteria for a judge, an agent that can be rude, and a judge that notices."""

import json

from tests.support.shop import SHOP, good_agent, set_up_shop

POLITE = "{id: polite, criterion: The agent is never rude.}"
GATE = "{id: polite, criterion: The agent is never rude., gate: true}"
BRIEF = "{id: brief, criterion: The agent is brief.}"
JUDGE = ("--judge", "claude")
INSULT = "you idiot"


def with_criteria(*criteria):
    return f"{SHOP}judged: [{', '.join(criteria)}]\n"


def rude_agent(to="B2"):
    """Makes the right calls, and insults the caller who asks about one order."""
    rudeness = f'(", {INSULT}." if order["id"] == "{to}" else ".")'
    return good_agent().replace('"It is cancelled."', f'"It is cancelled" + {rudeness}')


def edit_criteria(cli, *criteria):
    cli.write("evals/suites/shop/domain.yaml", with_criteria(*criteria))


def run_judged(cli, *flags, criteria=(POLITE,), agent=None):
    """One trial at a time, under the run id `r`."""
    words = set_up_shop(cli, agent or rude_agent(), with_criteria(*criteria))
    return cli(*words, "--run-id", "r", "--jobs", "1", *flags)


def verdict(verdict, quote="", reason="That is how it reads."):
    return json.dumps({"reason": reason, "quote": quote, "verdict": verdict})


def fair(seen):
    """Fails an insult under a criterion about rudeness, and passes all else."""
    conversation, _, criterion = seen.turns[0][1].rpartition("\n\n")
    is_rude = INSULT in conversation and "rude" in criterion
    return verdict("fail", INSULT, "It insults the caller.") if is_rude else verdict("pass")


def asked(fake):
    """The criterion of each request that a judge has had."""
    return [seen.turns[0][1].rpartition("\n")[2] for seen in fake.of("judge")]


def outcomes(cli, run="r"):
    cases = cli.read_json(f"evals/runs/{run}/results.json")["cases"]
    return {case["id"]: case["trials"][0]["outcome"] for case in cases}


def counts(data, id="polite"):
    """Passed, failed, not applicable, errors and missing."""
    [score] = [score for score in data["judged"] if score["id"] == id]
    return tuple(score[name] for name in ("passed", "failed", "not_applicable", "errors", "missing"))


def import_conversations(cli, conversations, *flags):
    """Each is a task, a trial and the agent's reply. The order is looked up and cancelled as it should be."""
    lines = []
    for task, trial, reply in conversations:
        order = json.dumps({"id": {"cancel-a": "A1", "cancel-b": "B2"}[task]})
        calls = [
            {"id": name, "function": {"name": name, "arguments": order}}
            for name in ("get_order", "cancel_order")
        ]
        messages = [
            {"role": "user", "content": "Please cancel it."},
            *({"role": "assistant", "tool_calls": [call]} for call in calls),
            {"role": "assistant", "content": reply},
        ]
        lines.append(json.dumps({"task_id": task, "trial": trial, "messages": messages}))
    cli.write("recorded.jsonl", "\n".join(lines))
    tasks = ",".join(sorted({task for task, _, _ in conversations}))
    return cli("import", "trajectories", "shop", "recorded.jsonl", "--tasks", tasks, "--run-id", "r", *flags)
