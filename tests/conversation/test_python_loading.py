"""Naming a Python agent, starting it, and telling when its code has changed."""

import pytest

from tests.conversation.runs import ALL_PASS, ONLY_A, shop_run, verdicts, why_not_started
from tests.support.cli import ACK
from tests.support.shop import good_agent, rash_agent, sessions

GOOD = good_agent()
NAMED = GOOD.replace("class Agent", "class Clerk")

# The spec, the files, and which of them is the module that the agent imports.
LAYOUTS = {
    "a file": ("agent.py", {"agent.py": "import rules\n" + GOOD}, "rules.py"),
    "a file and a name": ("bot/a.py:Clerk", {"bot/a.py": "import rules\n" + NAMED}, "bot/rules.py"),
    "a file that imports from the project": (
        "bot/a.py",
        {"bot/a.py": "from lib import rules\n" + GOOD},
        "lib/rules.py",
    ),
    "a file named like a module it imports": (
        "bot/json.py",
        {"bot/json.py": "import json, rules\njson.loads\n" + GOOD},
        "bot/rules.py",
    ),
    "a module": ("desk:Clerk", {"desk.py": "import rules\n" + NAMED}, "rules.py"),
    "a module in a package": (
        "app.desk:Clerk",
        {"app/__init__.py": "", "app/desk.py": "import app.rules\n" + NAMED},
        "app/rules.py",
    ),
    "a module in folders with no __init__": (
        "app.bots.desk:Clerk",
        {"app/bots/desk.py": "from .. import rules\n" + NAMED},
        "app/rules.py",
    ),
    "a package": ("app:Clerk", {"app/__init__.py": "from . import rules\n" + NAMED}, "app/rules.py"),
    "a file in a package": (
        "src/app/bots/a.py",
        {
            "src/app/__init__.py": "",
            "src/app/bots/__init__.py": "",
            "src/app/bots/a.py": "from ..rules import LIMIT\n" + GOOD,
        },
        "src/app/rules.py",
    ),
    "a package's own file": (
        "src/app/__init__.py",
        {"src/app/__init__.py": "from .rules import LIMIT\n" + GOOD},
        "src/app/rules.py",
    ),
}


@pytest.mark.parametrize(("spec", "files", "imported"), LAYOUTS.values(), ids=LAYOUTS)
def test_the_agent_runs_and_its_code_is_part_of_the_runs_identity(cli, spec, files, imported):
    for name, text in (files | {imported: "LIMIT = 1\n"}).items():
        cli.write(name, text)
    words = shop_run(cli, spec)
    assert cli(*words).exit == 0
    assert verdicts(cli) == ALL_PASS
    cli.write("unrelated.py", "x = 1\n")
    for name in (imported, *files):
        assert "W_RUN_REUSED" in cli(*words).warnings
        original = (cli.cwd / name).read_text()
        cli.write(name, original + "# edited\n")
        error = cli(*words).error
        assert (error["code"], "the agent" in error["message"]) == ("E_RUN_CONFLICT", True)
        cli.write(name, original.replace("\n", "\r\n"))


def test_an_installed_agents_identity_covers_its_package_and_not_its_libraries(cli, monkeypatch):
    cli.write("env/site-packages/desk/__init__.py", "import library, desk.rules\n" + GOOD)
    rules, library = (cli.write(f"env/site-packages/{name}.py", "") for name in ("desk/rules", "library"))
    monkeypatch.syspath_prepend(library.parent)
    words = shop_run(cli, "desk:Agent", *ONLY_A)
    cli(*words)
    library.write_text("x = 1")
    assert "W_RUN_REUSED" in cli(*words).warnings
    rules.write_text("x = 1")
    assert cli(*words).error["code"] == "E_RUN_CONFLICT"


@pytest.mark.parametrize(
    ("spec", "source", "cause"),
    [
        ("agnet.py", GOOD, 'There is no file at agnet.py. Did you mean "agent.py"?'),
        ("nowhere.desk:Agent", GOOD, 'There is no module named "nowhere.desk"'),
        ("agent.inner:Agent", GOOD, 'There is no module named "agent.inner"'),
        ("agent.py", "def broken(:\n", "SyntaxError"),
        ("agent.py", "x = 1\0", "null bytes"),
        ("agent.py", "\nimport not_installed\n", "No module named 'not_installed' (agent.py:2)"),
        ("agent.py", "import sys; sys.exit(0)", "SystemExit"),
        ("agent.py", "import asyncio; raise asyncio.CancelledError", "CancelledError"),
        ("agent.py", NAMED, "Clerk"),
        ("agent.py", "Agent = 3", '"Agent" is not a class'),
        ("agent.py", "class Agent:\n    def reply(self, message): ...", "takes no arguments"),
        ("agent.py", "class Agent:\n    def __init__(self, session): ...", "no reply method"),
        ("agent.py", "class Agent:\n    def __init__(self, s): 1 / 0", "ZeroDivisionError"),
        ("agent.py", "import time\ndef Agent(session): time.sleep(5)", "took over 1 s"),
    ],
)
def test_an_agent_that_cannot_start_is_named_and_nothing_is_written(cli, spec, source, cause):
    cli.write("agent.py", source)
    why = why_not_started(cli, cli(*shop_run(cli, spec, "--timeout", 1)))
    assert f'"{spec}" cannot start' in why
    assert cause in why


@pytest.mark.parametrize("spec", ["app/desk.py", "app.desk:Agent"])
def test_plan_runs_none_of_the_agents_code(cli, spec):
    for name in ("__init__", "desk"):
        cli.write(f"app/{name}.py", "open('ran', 'w').close()\n" + GOOD)
    assert cli("plan", *shop_run(cli, spec)[1:]).exit == 0
    assert not (cli.cwd / "ran").exists()


@pytest.mark.parametrize("again", [("run", "--resume", "r"), ("replay", "--failed", "r")], ids=lambda w: w[0])
@pytest.mark.parametrize("consent", [("--agent", "agent.py"), (ACK,)], ids=["named again", "acknowledged"])
def test_code_named_by_a_stored_run_needs_consent(cli, again, consent):
    cli.write("agent.py", "open('imported', 'w').close()\n" + rash_agent("assert os.path.exists('up')"))
    assert cli(*shop_run(cli, "agent.py", *ONLY_A)).exit == 4
    (cli.cwd / "imported").unlink()
    cli.write("up", "")
    assert cli(*again).error["code"] == "E_UNSANDBOXED_RUNNER_UNACK"
    assert not (cli.cwd / "imported").exists()
    assert cli(*again, *consent).data["outcome"] == "complete"
    assert len(sessions(cli)) == 2
