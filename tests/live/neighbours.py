"""Whether evalctl can be installed beside the agent frameworks that pin the anthropic SDK.

It asks the package index that pip is configured with, and installs nothing. The name does not begin with
`test_`, so pytest collects this file only when it is named.
"""

import subprocess
import sys

import pytest

from tests.package.floors import ROOT


@pytest.fixture
def isolated():
    """In place of the fixture that keeps tests off the network."""


@pytest.mark.parametrize("neighbour", ["pipecat-ai[anthropic]>=1.15", "livekit-plugins-anthropic>=1.8"])
def test_it_resolves_beside(neighbour):
    command = [sys.executable, "-m", "pip", "install", "--dry-run", "--ignore-installed", ROOT, neighbour]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert " evalctl-" in result.stdout.partition("Would install")[2]
