from tests.probing.library import LIBRARY, set_up
from tests.support.cli import ACK

_SHORT = ("--budget", "6", "--no-html")


def a_probe_that_finds_nothing_and_one_that_finds_something(cli, monkeypatch):
    cli(*set_up(cli), *_SHORT, "--run-id", "p")
    cli(*set_up(cli), *_SHORT, "--run-id", "p", "--seed", "1")
    cli(*set_up(cli, "repeats-a-lost-write"), "--tasks", "reminder", "--vary", "faults", "--no-html")
    cli("probe", "library", "--agent", "noop")
    cli("probe", "library", "--agent", "gone.py", "--user", "scripted")


def a_probe_that_a_caller_stops(cli, monkeypatch):
    words = set_up(cli)[:4]
    cli.write(
        "caller.py", "class Caller:\n    def __init__(self, brief): pass\n    def reply(self, m): 1 / 0\n"
    )
    cli(*words, "--user", "caller.py", *_SHORT)


def a_probe_of_a_suite_with_code(cli, monkeypatch):
    domain = LIBRARY.replace("ops: [{create: tickets, values: {}}]", "python: tools.py:escalate")
    cli.write("evals/suites/library/tools.py", "def escalate(world, args):\n    return {}\n")
    cli(*set_up(cli, domain=domain), *_SHORT)
    cli(*set_up(cli, domain=domain), *_SHORT, ACK)
