"""Boards on the shop domain."""

import json

from tests.support.shop import SHOP, good_agent, rash_agent

OUT = "evals/leaderboards/shop"
GOOD, RASH = {"label": "good", "agent": "good.py"}, {"label": "rash", "agent": "rash.py"}


def set_up(cli, *models, domain=SHOP, **settings):
    cli.write("evals/suites/shop/domain.yaml", domain)
    cli.write("good.py", good_agent())
    cli.write("rash.py", rash_agent())
    list_models(cli, *models, **settings)


def list_models(cli, *models, **settings):
    cli.write("models.yaml", json.dumps({"user": "scripted", "k": 1, "models": models} | settings))


def board(cli, *flags):
    return cli("leaderboard", "shop", "-m", "models.yaml", "--jobs", 1, *flags)


def rows(reply):
    return {row["label"]: row for row in reply.data["rows"]}


def order(reply):
    return [(row["rank"], row["label"]) for row in reply.data["rows"]]
