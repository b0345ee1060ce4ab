"""`git apply` turns the fixture into the finished workspace."""

import os
import random
import shutil
import subprocess

import pytest

from tests.support.workspace import case, play, stored


def contents(root):
    return {
        str(path.relative_to(root)): str(path.readlink())
        if path.is_symlink()
        else (path.read_bytes(), os.access(path, os.X_OK))
        for path in root.rglob("*")
        if path.is_symlink() or (path.is_file() and not {".git", "__pycache__"} & set(path.parts))
    }


def assert_applies(cli):
    trial, copy = cli.cwd / "evals/runs/r/cases/a", cli.cwd / "copy"
    shutil.copytree(cli.cwd / "evals/suites/s/fixture", copy)
    env = os.environ | {"GIT_CEILING_DIRECTORIES": str(cli.cwd)}
    subprocess.run(["git", "apply", trial / "workspace.patch"], cwd=copy, env=env, check=True)
    assert contents(copy) == contents(trial / "workspace")


def test_every_kind_of_change_applies(cli):
    files = {
        "gone": "a\n", "empty": "", "no-end": "a", "crlf": "a\r\nb\r\n", "tool": "a\n", "to-link": "a\n",
        "to-folder": "a\n", "folder/a": "a\n", "blob": "a\0b", "old-blob": "\0", 'a "b" é.txt': "a\n",
        "long": "".join(f"{n}\n" for n in range(9000)),
    }  # fmt: skip
    task = r"""rm gone empty old-blob to-link to-folder; rm -r folder; touch new-empty; echo b >> no-end
    printf 'a\r\nc\rd\r\n' > crlf; chmod +x tool; ln -s tool to-link; mkdir to-folder; echo a > to-folder/a
    echo a > folder; head -c 5000 /dev/urandom >> blob; echo b >> a\ *; printf 'caf\351\n' > latin
    sed -i '10s/$/x/; 8000d' long; mkdir .git __pycache__; touch .git/HEAD __pycache__/a.pyc"""
    play(cli, case(task), files={f"fixture/{name}": text for name, text in files.items()})
    assert_applies(cli)


@pytest.mark.slow
def test_random_edits_apply(cli):
    rng, files = random.Random(1), {}
    for number in range(150):
        lines = rng.choices(["a\n", "b\n", "\n", "-- c\n", "d\n"], k=rng.randint(0, 40))
        files[f"fixture/{number}"] = "".join(lines) + rng.choice(["", "", "z"])
        for _ in range(rng.randint(1, 4)):
            at = rng.randint(0, len(lines))
            lines[at : at + rng.randint(0, 3)] = rng.choices(["a\n", "e\n"], k=rng.randint(0, 3))
        files[f"edited/{number}"] = "".join(lines) + rng.choice(["", "", "z"])
    play(cli, case("cp $EVALCTL_SUITE_DIR/edited/* ."), files=files)
    assert_applies(cli)


def test_a_patch_reads_as_gits_own_and_names_what_was_too_large(cli):
    play(cli, case("echo two >> notes.txt; head -c 5000000 /dev/zero > big"))
    assert stored(cli, "workspace.patch") == (
        "# Too large for this patch: big\n"
        "diff --git a/notes.txt b/notes.txt\n--- a/notes.txt\n+++ b/notes.txt\n@@ -1,1 +1,2 @@\n one\n+two\n"
    )
