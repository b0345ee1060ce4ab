import os
import pty
import subprocess
from contextlib import suppress

import pytest

from evalctl.cli.parsing import parse
from evalctl.cli.registry import TOP_LEVEL, VERB_NAMES, load_verb
from tests.package.stored_runs import STORED
from tests.support.cli import tree
from tests.support.shop import SHOP


@pytest.fixture(autouse=True)
def project(cli):
    for name in ("shop", "my desk", "line\nbreak"):
        cli.write(f"evals/suites/{name}/domain.yaml", SHOP)
    for name in ("nightly", "r-sha256:1f"):
        cli.write(f"evals/runs/{name}/run.json", (STORED / "1/domain/run.json").read_text(encoding="utf-8"))
    cli.write("agent.py", "")
    cli.write("store/domain.yaml", SHOP)


def offered(cli, line):
    data = cli("completion", "bash", f"--line=evalctl {line}", "--json").data
    return [candidate["word"] for candidate in data["candidates"]]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", list(TOP_LEVEL)),
        ("rep", ["replay", "report"]),
        ("--exit-style grep jobs ", ["list", "get", "prune"]),
        ("--exit-style ", ["default", "grep"]),
        ("jobs --json p", ["prune"]),
        ("import traj", ["trajectories"]),
        ("run --fail-u", ["--fail-under"]),
        ("report --format j", ["json", "junit"]),
        ("report --format=h", ["--format=html"]),
        ("run -k 2 --no-html s", ["shop", "store"]),
        ("lint examples/f", ["examples/freight"]),
        ("lint 'my d", ["my desk"]),
        ("lint my\\", ["my desk"]),
        ("lint l", []),
        ("run shop --runner-argv 'x --limit' --baseline n", ["nightly"]),
        ("compare nightly r", ["r-sha256:1f"]),
        ("jobs prune nightly n", ["nightly"]),
        ("schema dom", ["domain.yaml"]),
        ("status -- n", ["nightly"]),
        ("status -- --l", []),
        ("status nightly ", []),
        ("run shop --agent ", []),
        ("bogus ", []),
    ],
)
def test_what_may_come_next(cli, line, words):
    assert offered(cli, line) == words


def test_every_flag_and_choice_of_every_verb_is_offered(cli):
    for name in VERB_NAMES:
        flags = parse.flags_of(load_verb(name))
        assert offered(cli, f"{name} -") == list(flags)
        for flag in (flag for flag, param in flags.items() if param.choices):
            assert offered(cli, f"{name} {flag} ") == list(flags[flag].choices)


@pytest.mark.parametrize(
    ("shell", "text"), [("bash", "1f\n"), ("zsh", "r-sha256\\:1f\n"), ("fish", "r-sha256:1f\t\n")]
)
def test_a_shell_gets_its_script_and_its_words_bare_and_no_file_changes(cli, shell, text):
    before = tree(cli.cwd)
    assert cli("completion", shell).stdout == cli("completion", shell, "--json").data["script"]
    assert f"completion {shell} --text --line=" in cli.replies[0].stdout
    assert cli("completion", shell, "--line", "evalctl show r-sha256:").stdout == text
    assert tree(cli.cwd) == before


def test_tab_completes_in_a_real_bash(cli):
    cli.write("rc", cli("completion", "bash").stdout)
    # Ctrl-T writes down the words of the line, in place of running it.
    cli.write("inputrc", '"\\C-t": "\\C-aprintf \'[%s]\' >>typed \\C-m"\n')
    lines = ["evalctl lint my\t", "evalctl report --format=ju\t", "evalctl run --agent ag\t"]
    leader, follower = pty.openpty()
    with subprocess.Popen(
        ["bash", "--noprofile", "--rcfile", "rc", "-i"],
        stdin=follower,
        stdout=follower,
        stderr=follower,
        env=os.environ | {"INPUTRC": "inputrc", "HISTFILE": "", "TERM": "dumb"},
        start_new_session=True,
    ):
        os.close(follower)
        os.write(leader, "".join(f"{line}\x14" for line in lines).encode() + b"exit\n")
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while os.read(leader, 4096):
                pass
    os.close(leader)
    assert (cli.cwd / "typed").read_text().split("[evalctl]")[1:] == [
        "[lint][my desk]",
        "[report][--format=junit]",
        "[run][--agent][agent.py]",
    ]
