"""The example's deployed agent is an ordinary service, and the manual shows its real file."""

import ast
import sys

import pytest

from evalctl.examples import EXAMPLES_ROOT
from tests.docs.pages import ROOT

FOLDER = EXAMPLES_ROOT / "subscriptions" / "deployed"
FILE = (FOLDER / "agent.yaml").read_text(encoding="utf-8")


def test_it_never_mentions_evalctl_and_needs_only_the_standard_library():
    source = (FOLDER / "app.py").read_text(encoding="utf-8")
    nodes = list(ast.walk(ast.parse(source)))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert set() < {module.partition(".")[0] for module in modules} <= sys.stdlib_module_names
    assert "evalctl" not in source.lower()
    assert len(FILE.splitlines()) <= 10


@pytest.mark.parametrize("page", ["README.md", "docs/quickstart.md"])
def test_the_manual_shows_its_file_as_it_is(page):
    assert FILE.partition("\n")[2] in (ROOT / page).read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_command_that_init_offers_passes_every_task_whatever_the_jobs(cli):
    command = cli("init", "--example", "subscriptions").commands[-1]
    alone, together = (cli.paste(f"{command} --jobs {jobs}").data for jobs in (1, 8))
    assert alone["participants"]["agent"]["spec"].endswith("deployed/agent.yaml")
    assert (alone["scores"]["verdicts"]["passed"], alone["run"]["ok"]) == (11, True)
    assert alone["report_hash"] == together["report_hash"]
