import os

import pytest

from evalctl.files.removal import remove_tree


@pytest.mark.slow
def test_a_tree_deeper_than_any_path_or_call_stack_is_removed(tmp_path, monkeypatch):
    (tmp_path / "tree").mkdir()
    monkeypatch.chdir(tmp_path / "tree")
    for _ in range(2500):
        os.mkdir("dd")  # noqa: PTH102
        os.chdir("dd")
    os.chdir(tmp_path)
    remove_tree(tmp_path / "tree")
    assert list(tmp_path.iterdir()) == []


def test_locked_folders_go_and_what_a_link_leads_to_stays(tmp_path):
    (kept := tmp_path / "kept").mkdir()
    (kept / "file").write_text("mine")
    (locked := tmp_path / "tree/a/locked").mkdir(parents=True)
    (locked / "link").symlink_to(kept)
    (tmp_path / "link").symlink_to(kept)
    locked.chmod(0)
    for name in ("tree", "link"):
        remove_tree(tmp_path / name)
    assert sorted(tmp_path.rglob("*")) == [kept, kept / "file"]
