from tests.traces.recording import call, json_lines, trace
from tests.traces.shop import ASKS, IMPORT, OK, ONLY_OPEN, cancels, write_shop


def a_trace_that_shows_too_little(cli, monkeypatch):
    write_shop(cli, ONLY_OPEN)
    cli.write("t.jsonl", json_lines([trace("blind", ASKS, call("ping", {}), cancels(), OK)]))
    cli(*IMPORT, "--fail-on-fail")
    add = ("case", "add", "shop", "--from-trace", "t.jsonl")
    cli(*add)
    cli(*add, "--critical")
    cli.write("shop/checks.py", "def check(trial):\n    return True\n")
    write_shop(cli, "python: 'checks.py:check'")
    cli(*add)


def traces_that_are_empty_partial_or_unreadable(cli, monkeypatch):
    write_shop(cli, ONLY_OPEN)
    turns = [trace("turns", ASKS, OK), trace("turns", ASKS, OK, ASKS, OK)]
    cli.write("t.jsonl", json_lines([*turns, trace("silent", ASKS), {"messages": [{"role": "robot"}]}]))
    cli(*IMPORT, "--skip-unreadable")
