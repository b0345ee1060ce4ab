import json

from tests.support.shop import SHOP, rash_agent, set_up_shop


def comparing(cli, monkeypatch):
    cli(*set_up_shop(cli), "--run-id", "good")
    cli(*set_up_shop(cli, rash_agent()), "--run-id", "bad")
    cli(*set_up_shop(cli, rash_agent("1 / 0")), "--run-id", "down")
    stored = cli.read_json("evals/runs/good/results.json") | {"nonce": "another"}
    cli.write("old.json", json.dumps(stored | {"cases": [case | {"inputs": ""} for case in stored["cases"]]}))
    for run in ("good", "bad", "down"):
        cli("compare", "old.json", run, "--fail-on-regression")
    cli("compare", "good", "bad", "--fail-on-significant-drop")


def failing_fast(cli, monkeypatch):
    run = (*set_up_shop(cli, rash_agent()), "-k", "2", "--jobs", "1", "--fail-fast")
    cli("plan", *run[1:])
    cli(*run, "--run-id", "whole")
    cli(*run, "--fail-on-fail", "--run-id", "stopped")
    cli("replay", "--failed", "stopped", "--agent", "agent.py", "--fail-fast")
    cli("compare", "whole", "stopped")


def regrading(cli, monkeypatch):
    cli(*set_up_shop(cli, rash_agent("1 / 0")), "--run-id", "down")
    cli(*set_up_shop(cli, rash_agent()), "--run-id", "r")
    for words in (["down"], ["r"], ["r", "--fail-on-fail"], ["r", "--run-id", "r"]):
        cli("regrade", *words)
    cli.write("coded/domain.yaml", SHOP.replace("ops: [{get: orders, key: $id}]", "python: tools.py:get"))
    cli.write("coded/tools.py", "def get(world, args):\n    return {}\n")
    cli("regrade", "r", "--suite", "coded")
