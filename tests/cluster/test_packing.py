import os
import stat
import zlib

import msgspec
import pytest

from evalctl.runs.cluster.packing import pack, pack_trial, unpack
from tests.support.cli import tree


def test_odd_names_survive_and_a_pipe_is_left_out(tmp_path):
    source = tmp_path / "source"
    (source / "é d").mkdir(parents=True)
    (source / "é d" / os.fsdecode(b"\xff\n")).write_bytes(b"x")
    expected = tree(source)
    os.mkfifo(source / "pipe")

    unpack(pack(source, 10**6), tmp_path / "copy")

    assert tree(tmp_path / "copy") == expected


def test_a_trial_past_the_limit_travels_without_its_workspace(tmp_path, capsys):
    source = tmp_path / "source"
    for name in ("output.txt", "runner.stderr.txt", "scorers/tests.json", "scorers/tests.stdout.txt"):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(name)
    expected = tree(source)
    (source / "workspace").mkdir()
    (source / "workspace/large").write_bytes(bytes(200_000))

    unpack(pack_trial(source, ["output.txt", "scorers/tests.json"], 100_000), tmp_path / "copy")

    assert tree(tmp_path / "copy") == expected
    assert "would have to travel" in capsys.readouterr().err


@pytest.mark.parametrize("path", ["../escaped", "link/escaped", "link", "{}/escaped"])
def test_nothing_is_unpacked_outside_the_folder(tmp_path, path):
    entries = [
        (b"link", stat.S_IFLNK, 0, os.fsencode(tmp_path / "escaped" if path == "link" else tmp_path)),
        (os.fsencode(path.format(tmp_path)), stat.S_IFREG | 0o644, 0, b"x"),
    ]

    with pytest.raises(OSError):
        unpack(zlib.compress(msgspec.msgpack.encode(entries)), tmp_path / "copy")

    assert [entry.name for entry in tmp_path.iterdir()] == ["copy"]
