import errno
import json
import os
import shutil
from pathlib import Path

import pytest

from tests.generated import ROOT
from tests.support.cli import tree

PLUGIN = ROOT / "robot-docs"
TRIAGER = "agents/failure-triager.md"
SKILL = "skills/writing-good-tasks/SKILL.md"
RETIRED = "skills/retired/references/notes.md"


def install(cli, *words):
    """What became of each file, but for those that were left unchanged."""
    data = cli("robot-docs", "install", *words).data
    return {
        str(Path(file["path"]).relative_to(data["install_dir"])): file["action"]
        for file in data["files"]
        if file["action"] != "unchanged"
    }


@pytest.fixture
def older(cli, monkeypatch, tmp_path_factory):
    """`.claude` as a version left it that had another skill and triager, and one more file."""
    plugin = shutil.copytree(PLUGIN, tmp_path_factory.mktemp("older") / "plugin")
    for name in (SKILL, TRIAGER, RETIRED):
        (plugin / name).parent.mkdir(parents=True, exist_ok=True)
        (plugin / name).write_text("Older\ntext.\n")
    with monkeypatch.context() as patch:
        patch.setattr("evalctl.workflows.robot_docs.install.PLUGIN", plugin)
        patch.setattr("evalctl.workflows.robot_docs.manual.PLUGIN", plugin)
        patch.setattr("evalctl.workflows.robot_docs.install.TOOL_VERSION", "0.4.9")
        install(cli)
    return cli.cwd / ".claude"


@pytest.mark.parametrize("words", [[], ["deep/er"]])
def test_it_copies_the_skills_and_the_triager_and_repeating_it_changes_nothing(cli, words):
    folder = cli.cwd / (words or [".claude"])[0]
    actions = install(cli, *words)
    assert (actions[SKILL], set(actions.values())) == ("created", {"created"})
    assert [tree(folder / name) for name in ("skills", "agents")] == [
        tree(PLUGIN / name) for name in ("skills", "agents")
    ]
    before = tree(cli.cwd)
    assert (install(cli, *words), tree(cli.cwd)) == ({}, before)


def test_an_upgrade_replaces_and_removes_what_nobody_edited(cli, older):
    (older / SKILL).write_bytes(b"Older\r\ntext.\r\n")
    assert install(cli) == {SKILL: "updated", TRIAGER: "updated", RETIRED: "removed"}
    assert (cli.replies[-1].data["previous_version"], cli.replies[-1].warnings) == ("0.4.9", [])
    install(cli, "fresh")
    assert tree(older) == tree(cli.cwd / "fresh")


@pytest.mark.slow
def test_an_edited_file_is_kept_every_time_until_the_edit_is_undone(cli, older):
    for name in (SKILL, RETIRED):
        (older / name).write_text("Mine.")
    assert install(cli) == {SKILL: "kept", TRIAGER: "updated", RETIRED: "kept"}
    assert install(cli) == {SKILL: "kept", RETIRED: "kept"}
    assert cli.replies[-1].warnings == ["W_FILE_KEPT"] * 2
    assert [(older / name).read_text() for name in (SKILL, RETIRED)] == ["Mine."] * 2
    assert f"kept       .claude/{SKILL}" in cli("robot-docs", "install", "--text").stdout
    (older / SKILL).write_text("Older\ntext.\n")
    assert install(cli)[SKILL] == "updated"


@pytest.mark.parametrize("receipt", ["", "<<<<<<< HEAD", '{"version": 1}'])
def test_without_a_readable_receipt_no_file_that_differs_is_touched(cli, older, receipt):
    (older / "evalctl-skills.json").write_text(receipt)
    assert install(cli) == {SKILL: "kept", TRIAGER: "kept"}
    assert [(older / name).read_text() for name in (SKILL, RETIRED)] == ["Older\ntext.\n"] * 2


def test_a_receipt_cannot_have_a_file_removed_that_is_no_skill_of_this_folder(cli, older):
    mine = [cli.write(name, "Older\ntext.\n") for name in ("notes/a.md", ".claude/settings.json")]
    (older / "skills/linked").symlink_to(mine[0].parent)
    names = ["../notes/a.md", "skills/../settings.json", "settings.json", "skills/linked/a.md", str(mine[0])]
    receipt = cli.read_json(".claude/evalctl-skills.json")
    receipt["files"] |= dict.fromkeys([*names, "", "skills/\0"], receipt["files"][RETIRED])
    cli.write(".claude/evalctl-skills.json", json.dumps(receipt))
    assert set(install(cli)) == {SKILL, TRIAGER, RETIRED}
    assert [file.exists() for file in mine] == [True, True]


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("skills", "shared"),
        (TRIAGER, "shared/a.md"),
        (TRIAGER, "shared/new.md"),
        ("evalctl-skills.json", "x"),
    ],
)
def test_a_link_out_of_the_folder_stops_the_whole_install(cli, link, target):
    cli.write("shared/a.md", "Mine.")
    (cli.cwd / ".claude/agents").mkdir(parents=True)
    (cli.cwd / ".claude" / link).symlink_to(cli.cwd / target)
    before = tree(cli.cwd)
    reply = cli("robot-docs", "install")
    assert (reply.exit, tree(cli.cwd)) == (5, before)
    assert reply.error["message"].startswith(f".claude/{link} is a link")


def test_the_folder_itself_may_be_a_link(cli, tmp_path_factory):
    (cli.cwd / ".claude").symlink_to(dotfiles := tmp_path_factory.mktemp("dotfiles"))
    assert (install(cli)[SKILL], (dotfiles / SKILL).is_file()) == ("created", True)


@pytest.mark.parametrize("blocker", [".claude", ".claude/skills", f".claude/{SKILL}/inside"])
def test_something_of_the_wrong_kind_in_the_way_stops_the_whole_install(cli, blocker):
    cli.write(blocker, "Mine.")
    before = tree(cli.cwd)
    reply = cli("robot-docs", "install")
    assert (reply.error["code"], tree(cli.cwd)) == ("E_RUN_CONFLICT", before)
    assert reply.error["message"].startswith(f"{blocker.removesuffix('/inside')} is in the way")


def test_a_file_above_the_folder_is_named_as_the_cause(cli):
    cli.write("notes", "Mine.")
    reply = cli("robot-docs", "install", "notes/deep/er")
    assert (reply.exit, reply.error["message"].startswith("notes is in the way of a folder")) == (5, True)


def test_a_write_that_fails_midway_leaves_the_older_install_whole(cli, older, monkeypatch):
    replace, before = os.replace, tree(cli.cwd)

    def fail_on_the_receipt(path, target):
        if Path(target).name == "evalctl-skills.json" and b"0.4.9" not in Path(path).read_bytes():
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(path, target)

    monkeypatch.setattr(os, "replace", fail_on_the_receipt)
    assert (cli("robot-docs", "install").error["code"], tree(cli.cwd)) == ("E_STORAGE_FAILED", before)
