import shutil

from tests.imports.checkout import IMPORT, calls, episode, json_lines, result, write_checkout
from tests.support.cli import ACK
from tests.support.repositories import Repo


def importing(cli, monkeypatch):
    write_checkout(cli)
    for split in ("dev", "dev", "none"):
        cli(*IMPORT, "--split", split)
    look = calls("find_ride", {"ride": "007"}), result("something else")
    grade = ("import", "trajectories", "balloons", "t.jsonl")
    cli.write("t.jsonl", json_lines([episode(0, 0, *look)]))
    cli(*grade)
    cli(*grade, ACK, "--fail-on-fail")
    cli.write("t.jsonl", json_lines([episode(0, 1, *look)]))
    cli(*grade, ACK)


def importing_commits(cli, monkeypatch):
    Repo(cli.cwd / "project").commit("Start", {"code.sh": "true"})
    for consent in ([], [ACK]):
        cli("import", "git", "project", "-o", "s", "--test-argv", "true", *consent)
    (cli.cwd / "bin").mkdir()
    (cli.cwd / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(cli.cwd / "bin"))
    refused = cli("import", "git", "project", "-o", "s", "--test-argv", "true", "--sandbox", "bubblewrap")
    assert refused.error["code"] == "E_SANDBOX_UNAVAILABLE"
