"""The wheel and the sdist hold what they should, and the wheel works far from a checkout."""

import configparser
import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from contextlib import chdir
from pathlib import Path

import pytest
from hatchling import build

from evalctl.contract.version import TOOL_VERSION
from tests.support.cli import ACK

pytestmark = pytest.mark.build

ROOT = Path(__file__).parents[2]
SHIPPED = ("README.md", "docs", "robot-docs", "schemas")
SOURCES = (
    *SHIPPED,
    *("evalctl", "goldens", "tests", "pyproject.toml", "constraints.txt", "Makefile"),
    *(".ci", ".claude-plugin", ".gitattributes", ".github", ".gitignore"),
)
# What lies about in a working copy.
STRAYS = (
    ".env",
    ".mypy_cache/cache.json",
    ".venv/lib/site.py",
    "dist/old.whl",
    "docs/__pycache__/page.pyc",
    "evalctl/examples/bugfix/fixtures/last-page/.pytest_cache/README.md",
    "evalctl/examples/bugfix/fixtures/last-page/__pycache__/paging.pyc",
    "evals/runs/first/run.json",
    "notes.txt",
)


def files_under(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def working_copy(folder):
    """Copies the sources, and returns them as they were before the strays joined them."""
    folder.mkdir()
    for name in SOURCES:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, folder)
    sources = files_under(folder)
    for name in STRAYS:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("stray")
    return sources


def built(hook, source, into):
    with chdir(source):
        return into / hook(str(into))


def differing(found, expected):
    return sorted(name for name in found | expected if found.get(name) != expected.get(name))


def installed(wheel, site):
    """Unpacks the wheel, and returns a function that calls its console script."""
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    scripts = configparser.ConfigParser()
    scripts.read(site / f"evalctl-{TOOL_VERSION}.dist-info/entry_points.txt")
    module, function = scripts["console_scripts"]["evalctl"].split(":")
    script = f"import {module} as m; assert m.__file__.startswith({str(site)!r}); m.{function}()"
    env = os.environ | {"PYTHONPATH": f"{site}{os.pathsep}{os.environ['PYTHONPATH']}"}

    def evalctl(*words):
        done = subprocess.run([sys.executable, "-c", script, *words], env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return evalctl


@pytest.fixture
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("build")


def test_both_hold_the_sources_and_nothing_else_and_the_wheel_works_alone(cli, work):
    # One test, so that parallel workers do not each build the same files.
    sources = working_copy(work / "copy")
    wheel = built(build.build_wheel, work / "copy", work / "dist")
    with tarfile.open(built(build.build_sdist, work / "copy", work / "dist")) as sdist:
        sdist.extractall(work, filter="data")
    unpacked = work / f"evalctl-{TOOL_VERSION}"
    assert differing(files_under(unpacked), sources) == ["PKG-INFO"]
    assert built(build.build_wheel, unpacked, work / "again").read_bytes() == wheel.read_bytes()

    evalctl = installed(wheel, work / "site")
    package = {name: data for name, data in sources.items() if name.startswith("evalctl/")}
    package |= {
        f"evalctl/_shipped/{name}": data for name, data in sources.items() if name.startswith(SHIPPED)
    }
    metadata = [f"evalctl-{TOOL_VERSION}.dist-info/{name}" for name in ("METADATA", "RECORD", "WHEEL")]
    metadata.append(f"evalctl-{TOOL_VERSION}.dist-info/entry_points.txt")
    assert differing(files_under(work / "site"), package) == metadata
    assert "evalctl/py.typed" in package

    assert json.loads(evalctl("demo"))["ok"]
    assert len(list(cli.cwd.glob("evals/runs/*/report.html"))) == 3
    evalctl("init")
    verdicts = json.loads(evalctl("run", "code-review", ACK))["data"]["scores"]["verdicts"]
    assert (verdicts["passed"], verdicts["failed"]) == (1, 1)
    assert evalctl("robot-docs", "guide", "--text") == cli("robot-docs", "guide", "--text").stdout
