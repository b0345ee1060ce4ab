"""The contract declares nothing that cannot happen. Each scenario drives the CLI into some of its codes."""

import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

from evalctl.cli.registry import TOP_LEVEL, family
from evalctl.contract.codes import Code
from tests.support.cli import Cli, verb_of

_CODE = re.compile(r'"(?:error_)?code": ?"([EW]_[A-Z_]+)"')
_TRIAL_FILES = ("state.json", "runner.json", "score.json")


def scenarios():
    for file in sorted((Path(__file__).parent / "scenarios").glob("*.py")):
        module = import_module(f"tests.contract.scenarios.{file.stem}")
        for name, function in inspect.getmembers(module, inspect.isfunction):
            is_own = function.__module__ == module.__name__ and not name.startswith("_")
            if is_own and list(inspect.signature(function).parameters) == ["cli", "monkeypatch"]:
                yield function


@pytest.mark.cluster
def test_every_declared_code_and_every_exit_of_every_verb_can_be_reached(tmp_path_factory):
    codes, exits = set(), set()
    for scenario in scenarios():
        folder = tmp_path_factory.mktemp(scenario.__name__)
        with pytest.MonkeyPatch.context() as monkeypatch, Cli(folder) as cli:
            monkeypatch.chdir(folder)
            scenario(cli, monkeypatch)
        stored = [file.read_text() for name in _TRIAL_FILES for file in folder.rglob(name)]
        codes.update(_CODE.findall("".join(stored + [reply.stdout for reply in cli.replies])))
        exits.update((verb.name.split()[0], r.exit) for r in cli.replies if (verb := verb_of(r.argv)))
    declared = {(top, int(exit)) for top in TOP_LEVEL for verb in family(top) for exit in verb.exits}
    assert (codes ^ {code.value for code in Code}, declared - exits) == (set(), set())


def test_capabilities_places_every_code_at_some_verb(cli):
    assert [code for code, info in cli("capabilities").data["error_codes"].items() if not info["where"]] == []
