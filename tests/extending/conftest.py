import os
import shutil
import tempfile
from pathlib import Path

import pytest

import evalctl


class Source:
    """A copy of the package that a test changes as a contributor would."""

    def __init__(self, root):
        self.root, self.package = root, root / "evalctl"
        shutil.copytree(Path(evalctl.__file__).parent, self.package)

    def insert(self, file, *, after, text):
        path = self.package / file
        before = path.read_text()
        assert before.count(after) == 1
        path.write_text(before.replace(after, after + text))


@pytest.fixture
def source(monkeypatch):
    """Processes that the test starts import this copy. It lies where Dask workers can read it too."""
    with tempfile.TemporaryDirectory() as root:
        monkeypatch.setenv("PYTHONPATH", root, prepend=os.pathsep)
        yield Source(Path(root))


@pytest.fixture
def words(source, cli):
    """The toy kind, added as one folder and one line of the registry, and a suite of that kind."""
    shutil.copytree(Path(__file__).parent / "words", source.package / "words")
    source.insert("workflows/kinds.py", after='"evalctl.workspace.kind",\n', text='"evalctl.words.kind",\n')
    cli.write("animals/words.json", '["ox", "cat", "horse"]')
    return "animals"
