"""evalctl on the lowest versions that it declares. The fake servers run here, on the pinned ones."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.drafting.drafter import nursery
from tests.package.floors import floors, requirements
from tests.support import cli as command_line
from tests.support.fake_models.answers import Fail, Say
from tests.support.fake_models.server import serving
from tests.support.fake_models.shop import CANCEL, LOOK, PROVIDERS, every_provider, story, trial
from tests.support.shop import SHOP, set_up_shop

LOWEST = Path(sys.prefix, "lowest")


@pytest.fixture
def lowest(cli, monkeypatch):
    """Runs a command on the lowest versions."""
    if not (LOWEST / ".ready").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "`make test-slow` installs the lowest versions."
        )
    monkeypatch.setattr(command_line, "EVALCTL", str(LOWEST / "bin" / "evalctl"))
    return cli.process


def test_the_c_parser_is_not_asked_for_where_it_has_no_wheel():
    [parser] = [each for each in requirements() if "clib" in each.name or "oldlibyaml" in each.extras]
    wanted = [parser.marker.evaluate({"python_version": version}) for version in ("3.11", "3.14", "3.15")]
    assert wanted == [True, True, False]


def test_the_sdk_that_pipecat_and_livekit_allow_will_do():
    """They keep anthropic below 2. tests/live/neighbours.py asks the package index."""
    assert floors()["anthropic"] < Version("2")


@pytest.mark.lowest
def test_what_is_installed_is_the_floors(lowest):
    listing = subprocess.check_output([LOWEST / "bin" / "python", "-m", "pip", "list", "--format", "json"])
    installed = {canonicalize_name(each["name"]): Version(each["version"]) for each in json.loads(listing)}
    assert {name: installed[name] for name in floors()} == floors()


@pytest.mark.lowest
def test_every_module_imports(lowest):
    """But for the plugin's, which only pytest loads."""
    script = (
        "import evalctl, importlib, pkgutil\n"
        "for module in pkgutil.walk_packages(evalctl.__path__, 'evalctl.'):\n"
        "    if not any(part in module.name for part in ('.examples.', '.pytest_plugin.', '__main__')):\n"
        "        importlib.import_module(module.name)"
    )
    assert subprocess.run([LOWEST / "bin" / "python", "-c", script]).returncode == 0


@pytest.mark.lowest
@pytest.mark.parametrize("example", ["freight", "clinic"])
def test_an_example_gets_the_same_report(cli, lowest, example):
    agent = "scripted:naive" if example == "freight" else "scripted:clinic-naive"
    words = ("run", f"examples/{example}", "--agent", agent, "--run-id")
    assert lowest(*words, "old").data["report_hash"] == cli(*words, "new").data["report_hash"]
    for style in (("--text",), ("--format", "html"), ("--format", "markdown"), ("--format", "junit")):
        assert lowest("report", "old", *style).exit == 0


@pytest.mark.lowest
@every_provider
def test_a_model_plays_with_an_effort_and_is_retried(cli, lowest, monkeypatch, provider):
    cli.write("evals/suites/shop/domain.yaml", SHOP)
    with serving(monkeypatch) as fake:
        fake.agent = [Fail(500), Say(calls=[LOOK], thinking="Hm."), Say(calls=[CANCEL]), "Done."]
        flags = ("--user", "scripted", "-t", "cancel-a", "--run-id", "r", "--effort", "low")
        lowest("run", "shop", *provider, *flags)
    assert (trial(cli)["outcome"], story(cli)[-1]) == ("passed", ("agent", "Done."))
    assert all('"low"' in seen.text for seen in fake.seen)
    assert fake.seen[-1].shows_updates == ("claude" in provider)


@pytest.mark.lowest
@pytest.mark.parametrize("name", ["anthropic", "converse"])
def test_the_drafters_schema_is_sent(cli, lowest, monkeypatch, name):
    nursery.plant(cli)
    cli.write("sop.md", nursery.SOP)
    with serving(monkeypatch) as fake:
        fake.caller = nursery.sensible
        assert lowest("init", "-o", "shop", "--sop", "sop.md", "-m", PROVIDERS[name][1]).exit == 0
    assert [bool(seen.body.keys() & {"output_config", "outputConfig"}) for seen in fake.seen] == [True]


@pytest.mark.lowest
def test_a_bedrock_api_key_is_sent(cli, lowest, monkeypatch):
    cli.write("evals/suites/shop/domain.yaml", SHOP)
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "dummy-token")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    with serving(monkeypatch) as fake:
        for name in ("claude-on-bedrock", "converse"):
            lowest("run", "shop", *PROVIDERS[name], "--user", "scripted", "-t", "cancel-a")
    assert [seen.headers["authorization"] for seen in fake.seen] == ["Bearer dummy-token"] * 2


@pytest.mark.lowest
def test_trials_run_on_dask(cli, lowest):
    data = lowest(*set_up_shop(cli), "--queue", "dask", "--jobs", "1").data
    assert data["scores"]["verdicts"]["passed"] == 3
