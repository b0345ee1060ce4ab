"""The shop domain, played by models."""

import pytest

from tests.support.fake_models.answers import Say, Use
from tests.support.shop import SHOP

# The flags that make each provider's model the agent.
PROVIDERS = {
    "anthropic": ("--agent", "claude"),
    "claude-on-bedrock": ("--agent", "claude", "--provider", "bedrock"),
    "converse": ("--agent", "bedrock:vendor.model-v1:0"),
    "openai": ("--agent", "openai:local"),
    "responses": ("--agent", "openai:local", "--openai-api", "responses"),
}
every_provider = pytest.mark.parametrize("provider", PROVIDERS.values(), ids=PROVIDERS)
_FORMATS = ("anthropic", "converse", "openai", "responses")
every_format = pytest.mark.parametrize("provider", [PROVIDERS[name] for name in _FORMATS], ids=_FORMATS)

OPENAI, RESPONSES = PROVIDERS["openai"], PROVIDERS["responses"]
LOOK, CANCEL = Use("get_order", {"id": "A1"}), Use("cancel_order", {"id": "A1"})


def careful(seen):
    """An agent that passes every case, in three calls or, for the shipped order, two."""
    order = {"id": seen.turns[0][1].split()[-1]}
    if len(seen.turns) == 1:
        return Say(calls=[Use("get_order", order)])
    return Say(calls=[Use("cancel_order", order)]) if '"open"' in seen.last else "That is all I can do."


def run_shop(cli, *flags, domain=SHOP, verb="run"):
    """One trial at a time, under the run id `r`, with the scripted caller unless another is named."""
    cli.write("evals/suites/shop/domain.yaml", domain)
    caller = () if "--user" in flags else ("--user", "scripted")
    return cli(verb, "shop", "--run-id", "r", "--jobs", "1", *caller, *flags)


def run_one(cli, *flags, **options):
    return run_shop(cli, "--tasks", "cancel-a", *flags, **options)


def transcript(cli, case="cancel-a"):
    return cli.read_json(f"evals/runs/r/cases/{case}/transcript.json")


def story(cli, case="cancel-a"):
    """Each event as its type and its text, or for a call as its tool and whether it worked."""
    events = transcript(cli, case)["events"]
    return [(e["tool"], e["ok"]) if e["type"] == "call" else (e["type"], e["text"]) for e in events]


def trial(cli, case="cancel-a"):
    cases = cli.read_json("evals/runs/r/results.json")["cases"]
    return next(each for each in cases if each["id"] == case)["trials"][0]


def notes(cli):
    return [(note["about"], note["kind"], note["turn"]) for note in trial(cli).get("notes", [])]
