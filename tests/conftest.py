import compileall
import gc
import importlib
import os
import pkgutil
import re
import signal
import sys
from pathlib import Path

import pytest

from evalctl import workflows
from tests.support.cli import Cli
from tests.support.cluster import Cluster
from tests.support.offline import sitecustomize  # noqa: F401 (importing it installs the guard)

_INHERITED = ("EVALCTL_", "ANTHROPIC_", "OPENAI_", "AWS_", "SOURCE_DATE_EPOCH", "NO_COLOR", "FORCE_COLOR")
_OFFLINE = Path(__file__).parent / "support" / "offline"
_MARKER_BY_FIXTURE = {"chromium": "browser", "cluster": "cluster"}
_MARKER_BY_FOLDER = {"cluster": "cluster", "drills": "drill"}


def pytest_configure(config):
    # Under nohup, each evalctl that a test starts would ignore SIGHUP too. A handler is not inherited.
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)
    gc.set_threshold(100_000)  # As the command line does.
    # Child processes write no bytecode, and start quickly only if it is there. The examples are data.
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(config.rootpath / "evalctl", quiet=1, rx=re.compile("/evalctl/examples/.+/"))


def pytest_itemcollected(item):
    """Marks a test with what its fixtures and its folder say that it needs."""
    for fixture, marker in _MARKER_BY_FIXTURE.items():
        if fixture in item.fixturenames:
            item.add_marker(marker)
    if marker := _MARKER_BY_FOLDER.get(item.path.parent.name):
        item.add_marker(marker)


@pytest.fixture(autouse=True, scope="session")
def imported():
    """A verb imports its workflow on first use. Imported under a test's patch, it would keep the patch."""
    for module in pkgutil.walk_packages(workflows.__path__, f"{workflows.__name__}."):
        importlib.import_module(module.name)
    gc.freeze()  # Or every collection of garbage would go over all the modules and collected tests.


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """No test sees the developer's settings or credentials, and none reaches past loopback."""
    for name in list(os.environ):
        if name.startswith(_INHERITED) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    home = tmp_path_factory.getbasetemp()
    for name, value in {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(home / "no-aws-config"),
        "AWS_SHARED_CREDENTIALS_FILE": str(home / "no-aws-credentials"),
        "XDG_CONFIG_HOME": str(home / "config"),
        "XDG_CACHE_HOME": str(home / "cache"),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        # Child processes load the guard as their sitecustomize.
        "PYTHONPATH": str(_OFFLINE),
        "PYTHONDONTWRITEBYTECODE": "1",
        # As it ends, a pytest deletes the folders of earlier ones. Those of this suite take minutes.
        "PYTEST_DEBUG_TEMPROOT": str(home),
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """The command line, in an empty project directory."""
    monkeypatch.chdir(tmp_path)
    with Cli(tmp_path) as command_line:
        yield command_line


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """Two Dask workers of two threads each. A test that adds another takes it away again."""
    with Cluster(tmp_path_factory) as shared:
        yield shared.add("one", "two", SHOP_TOKEN="the-workers-token")
