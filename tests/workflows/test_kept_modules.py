"""Several runs in one process: which of the project's modules are imported again."""

import colorsys
import importlib
import sys

import pytest

import evalctl
from tests.support.shop import good_agent, set_up_shop

LOGS = "import builtins; builtins.IMPORTED.append({name!r})\n"


@pytest.fixture
def project(cli, monkeypatch):
    """`project(mood="...")` writes modules, runs one case, and says if it passed and what was imported."""
    imported = []
    monkeypatch.setattr("builtins.IMPORTED", imported, raising=False)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    set_up_shop(cli)

    def run(spec="agent.py", **modules):
        for name, code in modules.items():
            name = name.replace("__", "/", 1).replace("/init", "/__init__")
            cli.write(f"{name}.py", LOGS.format(name=name) + code)
        imported.clear()
        results = evalctl.run("shop", agent=spec, user="scripted", tasks=["cancel-a"], no_html=True)
        assert results.outcome == "complete", results.trial_errors
        return results.run.ok, sorted(imported)

    return run


def agent(imports, helps="HELPS"):
    return f"{imports}\n" + good_agent(f"if not ({helps}): return 'No.'")


@pytest.mark.parametrize("spec", ["agent.py", "agent:Agent"])
def test_only_what_changed_and_what_holds_on_to_it_is_imported_again(project, spec):
    first = project(
        spec,
        agent=agent("import heavy\nfrom relay import HELPS"),
        heavy="import logging, os, re, sys\nlog, WORD = logging.getLogger('x'), re.compile('x')",
        relay="from mood import HELPS",
        mood="HELPS = 1",
    )
    assert first == (True, ["agent", "heavy", "mood", "relay"])
    assert project(spec) == (True, [])
    # The same size, and most likely the same second, which cached bytecode would take for no change.
    assert project(spec, mood="HELPS = 0") == (False, ["agent", "mood", "relay"])
    assert not {"agent", "heavy", "mood", "relay"} & sys.modules.keys()


def test_in_a_package_the_siblings_of_a_changed_module_are_kept(project):
    project(
        agent=agent("from app import heavy, relay", "relay.HELPS"),
        app__init="",
        app__heavy="",
        app__relay="from .mood import HELPS",
        app__mood="HELPS = 1",
    )
    assert project(app__mood="HELPS = 0") == (False, ["agent", "app/mood", "app/relay"])


@pytest.mark.parametrize(
    "holder",
    [
        {"relay": "import importlib\nget = importlib.import_module('mo' + 'od').HELPS.__bool__"},
        {"relay": "import functools\n@functools.cache\ndef get():\n    import mood\n    return mood.HELPS"},
        {
            "relay": "VOTES = []\nget = lambda: any(VOTES)",
            "mood": "import relay\nHELPS = 1\nrelay.VOTES.append(HELPS)",
        },
    ],
    ids=["by a name that is computed", "in a cache", "as a registry"],
)
def test_a_module_that_holds_on_to_a_changed_one_is_fresh(project, holder):
    modules = {"agent": agent("import mood, relay", "relay.get()"), "mood": "HELPS = 1"} | holder
    assert project(**modules)[0]
    assert not project(mood=modules["mood"].replace("HELPS = 1", "HELPS = 0"))[0]


@pytest.mark.parametrize(
    "memory",
    [
        "SEEN = []\ndef is_first(): SEEN.append(1); return len(SEEN) == 1",
        "COUNT = 0\ndef is_first():\n    global COUNT\n    COUNT += 1\n    return COUNT == 1",
        "BIG, SEEN = list(range(30_000)), []\ndef is_first(): SEEN.append(1); return len(SEEN) == 1",
    ],
    ids=["a list", "a global", "beside much data"],
)
def test_what_a_run_left_in_a_module_does_not_reach_the_next(project, memory):
    asks = agent("import heavy, memory", "memory.is_first()")
    assert project(agent=asks, heavy="INDEX = [[n] for n in range(30_000)]", memory=memory)[0]
    assert project() == (True, ["agent", "memory"])


def test_a_file_that_a_module_read_is_a_part_of_it(project, cli):
    cli.write("prompt.txt", "help")
    reads = "import pathlib\nHELPS = pathlib.Path('prompt.txt').read_text() == 'help'"
    assert project(agent=agent("import heavy\nfrom mood import HELPS"), heavy="", mood=reads)[0]
    cli.write("prompt.txt", "deny")
    assert project() == (False, ["agent", "mood"])


def test_a_module_that_appears_is_found(project):
    assert project(agent=agent("try:\n    from mood import HELPS\nexcept ImportError:\n    HELPS = 1"))[0]
    assert not project(mood="HELPS = 0")[0]


@pytest.mark.parametrize("old", ["mood", "mood__HELPS"], ids=["a module", "a bare folder"])
def test_a_package_that_appears_takes_the_place_of_what_had_its_name(project, old):
    assert project(agent=agent("from mood import HELPS"), **{old: "HELPS = 1"})[0]
    assert not project(mood__init="HELPS = 0")[0]


def test_a_change_of_the_environment_is_seen(project, monkeypatch):
    assert project(agent=agent("import os\nHELPS = 'SULK' not in os.environ"))[0]
    monkeypatch.setenv("SULK", "1")
    assert not project()[0]


def test_a_patch_of_a_library_does_not_outlive_itself(project, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(colorsys, "ONE_THIRD", 1)
        assert project(agent=agent("from colorsys import ONE_THIRD", "ONE_THIRD == 1"))[0]
    assert not project()[0]


def test_a_module_that_the_invoker_imports_is_used_with_its_patches(project, cli, monkeypatch):
    assert project(
        agent=agent("import mood\nHELPS = mood.SETTINGS['helps']"), mood="SETTINGS = {'helps': 1}"
    )[0]
    monkeypatch.syspath_prepend(cli.cwd)
    assert project()[0]
    try:
        settings = importlib.import_module("mood").SETTINGS
        for helps in (0, 1, 0):
            settings["helps"] = helps
            assert project() == (helps, ["agent"])
    finally:
        del sys.modules["mood"]


def test_two_agents_get_the_modules_beside_themselves(project, cli, monkeypatch):
    for folder, helps in (("v1", 1), ("v2", 0)):
        cli.write(f"{folder}/agent.py", agent("from mood import HELPS"))
        cli.write(f"{folder}/mood.py", f"HELPS = {helps}")
    monkeypatch.syspath_prepend(cli.cwd / "v1")
    assert [project(f"{folder}/agent.py")[0] for folder in ("v1", "v2", "v1", "v2")] == [True, False] * 2


def test_a_module_that_chooses_another_folder_gets_that_folders_modules(project):
    chooses = "import sys\nsys.path.append('{}')\nfrom mood import HELPS"
    assert project(agent=agent(chooses.format("one")), one__mood="HELPS = 1", two__mood="HELPS = 0")[0]
    assert not project(agent=agent(chooses.format("two")))[0]


def test_a_client_that_is_bound_to_the_last_runs_loop_is_made_anew(project):
    binds = (
        "import asyncio\nLOOPS = []\nclass Agent:\n    def __init__(self, session): pass\n"
        "    async def reply(self, message):\n        LOOPS.append(asyncio.get_running_loop())\n"
        "        assert LOOPS[0] is LOOPS[-1]\n        return 'No.'"
    )
    assert project(agent=binds) == project() == (False, ["agent"])


def test_an_import_that_failed_is_tried_again_and_leaves_nothing_behind(project):
    with pytest.raises(evalctl.EvalctlError, match=r"ZeroDivisionError.*\(mood.py:4\)"):
        project(
            agent=agent("import relay, mood", "any(relay.VOTES)"),
            relay="VOTES = []",
            mood="import relay\nrelay.VOTES.append(1)\n1 / 0",
        )
    assert not project(mood="")[0]


@pytest.mark.parametrize("is_imported", [False, True])
@pytest.mark.parametrize(
    ("spec", "line", "marker"),
    [
        ("{}/app/agent.py", "from .mood import HELPS", "__init__"),
        ("{}/app/agent.py", "from app.mood import HELPS", "__init__"),
        ("{}/agent.py", "from app.mood import HELPS", "__init__"),
        ("app.agent:Agent", "from .mood import HELPS", "__init__"),
        ("app.agent:Agent", "from .mood import HELPS", "no_init"),
    ],
)
def test_two_packages_of_one_name_are_two_agents(cli, monkeypatch, spec, line, marker, is_imported):
    set_up_shop(cli)
    project = cli.cwd
    for folder, helps in (("v1", 1), ("v2", 0)):
        cli.write(f"{folder}/app/{marker}.py", "")
        cli.write(f"{folder}/app/mood.py", f"HELPS = {helps}")
        for place in ("app/agent.py", "agent.py"):
            cli.write(f"{folder}/{place}", agent(f"{line}  # {folder}"))
    monkeypatch.syspath_prepend(project / "v1")  # As pytest does for the folder of a test.

    def run(folder):
        monkeypatch.chdir(project / folder if ":" in spec else project)
        given = {"agent": spec.format(folder), "user": "scripted", "tasks": ["cancel-a"], "no_html": True}
        return evalctl.run(project / "evals/suites/shop", **given)

    try:
        mine = importlib.import_module("app.mood") if is_imported else None
        runs = [run(folder) for folder in ("v1", "v2", "v2", "v1")]
        assert [each.run.ok for each in runs] == [True, False, False, True]
        assert runs[0].participants["agent"].digest != runs[1].participants["agent"].digest
        assert sys.modules.get("app.mood") is mine
    finally:
        for name in ("app", "app.mood", "app.agent"):
            sys.modules.pop(name, None)


def test_a_package_loads_though_the_working_directory_has_one_of_its_name(project, cli):
    for file, code in {
        "__init__": "",
        "mood": "HELPS = 0",
        "agent": agent("from .mood import HELPS"),
    }.items():
        cli.write(f"old/app/{file}.py", code)
    assert [project("old/app/agent.py", app__init="", app__mood="HELPS = 1")[0] for _ in "12"] == [False] * 2


def test_a_file_beside_the_agent_does_not_displace_a_library_that_is_in_use(project):
    uses = agent("import colorsys, msgspec", "colorsys.ONE_THIRD and msgspec.Struct")
    assert project(agent=uses, colorsys="", msgspec="") == (True, ["agent"])
