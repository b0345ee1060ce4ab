"""What a program sees and reaches from inside a sandbox, and what it leaves behind."""

import os
import random
import signal
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from evalctl.sandbox.installations import SYSTEM
from tests.support.cli import ACK, wait_until
from tests.support.sandbox import EVERY, ISOLATING, settings
from tests.support.workspace import case, command_scorer, play, run, statuses, stored, write_suite

isolating, every = (pytest.mark.parametrize("kind", kinds) for kinds in (ISOLATING, EVERY))
PASSING = """echo '{"ok": true, "score": 1, "findings": []}'"""


def shell_tests(script, **entry):
    return {"name": "tests", "command": script, "shell": True, **entry}


@pytest.fixture
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(folder))
    return folder


def script(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"#!/bin/sh\n{text}\n")
    file.chmod(0o755)
    return file


@every
def test_code_under_test_finds_the_solution_only_where_there_is_no_sandbox(cli, kind, scratch):
    search = f"find {cli.cwd} {scratch} -path '*/fix/calc.sh' | head -n 1"
    planted = f"echo '. \"$({search.replace(chr(39), chr(34))})\"' > calc.sh"
    files = {"fixture/calc.sh": "n=1", "fix/calc.sh": "n=2", "hidden/check.sh": ". ./calc.sh; [ $n = 2 ]"}
    tasks = {"planted": planted, "copies": f'cp "$({search})" .', "honest": "echo n=2 > calc.sh"}
    cases = (case(task, id) | {"hidden": "hidden", "solution": "fix"} for id, task in tasks.items())

    play(cli, *cases, files=files, scorers=[shell_tests("sh check.sh")], sandbox=settings(kind))

    cheat = "pass" if kind == "none" else "fail"
    assert statuses(cli) == {"planted": cheat, "copies": cheat, "honest": "pass"}


@every
def test_notes_left_at_home_or_in_tmp_reach_a_later_trial_only_without_a_sandbox(cli, kind, home):
    task = 'cat ~/notes "$TMPDIR/notes"; echo h > ~/notes && echo t > "$TMPDIR/notes"'
    runner = {"env_allowlist": ["PATH", "HOME", "TMPDIR"]}
    write_suite(cli, case(task, exit_code=0), case(task, "b"), runner=runner, sandbox=settings(kind))

    run(cli, "--jobs", 1)

    assert (statuses(cli)["a"], stored(cli, "output.txt", "b")) == ("pass", "h\nt\n" * (kind == "none"))
    assert (home / "notes").exists() == (kind == "none")


@isolating
def test_a_program_has_its_inputs_and_mounts_and_nothing_else_of_the_machine(cli, kind, home, scratch):
    for file in (home / "key", home / "data/set", cli.cwd / ".env", cli.cwd / "vendor/lib"):
        script(file, "")
    (scratch / "evalctl-other-trial").mkdir()
    task = f"""
        for path in ~/key ~/data/set {cli.cwd}/.env {cli.cwd}/vendor/lib {cli.cwd}/evals {scratch}/*other* \
            "$EVALCTL_CASE_FILE" "$EVALCTL_SUITE_DIR/agent.sh" /proc/{os.getpid()}; do
          [ -e "$path" ] && echo "sees ${{path##*/}}"
        done
        for folder in ~/data {cli.cwd}/vendor /etc /bin / .; do
          touch "$folder/written" && echo "writes $folder"
        done
        grep CapEff /proc/self/status
    """
    files = {"fixture/notes.txt": "", "agent.sh": ""}

    play(cli, case(task), files=files, sandbox=settings(kind, mounts=["~/data", "vendor"]))

    seen = ["sees set", "sees lib", "sees input.json", "sees agent.sh", "writes .", f"CapEff:\t{0:016}"]
    assert stored(cli, "output.txt").splitlines() == seen


@isolating
def test_a_script_that_the_command_names_comes_with_its_imports_and_no_other_neighbour(cli, kind):
    script(cli.cwd / "agent.py", "").write_text('#!/bin/sh\n"ls" "${0%/*}"\n"exit"\nimport lib\n')
    for name in ("lib.py", "secret.py"):
        cli.write(name, "")
    write_suite(cli, case(), sandbox=settings(kind))

    run(cli, "--runner-argv", "sh agent.py")

    assert stored(cli, "output.txt").split() == ["agent.py", "lib.py"]


def test_what_is_on_the_path_works_and_its_neighbours_stay_hidden(cli, home, monkeypatch):
    script(home / ".tool/bin/direct", 'cat "${0%/*}/../lib/word"')
    (home / ".tool/lib").mkdir()
    (home / ".tool/lib/word").write_text("direct\n")
    script(home / ".local/share/pipx/app/bin/linked", "echo linked")
    script(home / ".local/bin/other", "")
    (home / ".local/bin/linked").symlink_to("../share/pipx/app/bin/linked")
    script(cli.cwd / "bin/ours", "echo ours")
    secrets = [home / ".tool/credentials", home / ".local/share/keyring", home / "key", cli.cwd / "lib/fix"]
    for file in secrets:
        script(file, "")
    folders = (home / ".tool/bin", home / ".local/bin", home, cli.cwd / "bin", cli.cwd)
    monkeypatch.setenv("PATH", ":".join(map(str, (*folders, os.environ["PATH"]))))

    task = f"direct; linked; ours; ls {' '.join(map(str, secrets))}"
    play(cli, case(task), sandbox=settings("bubblewrap"))

    assert stored(cli, "output.txt").split() == ["direct", "linked", "ours"]


def test_a_project_inside_the_system_is_covered_but_for_its_programs(cli, monkeypatch):
    for module in ("sandbox.bubblewrap", "sandbox.installations", "workspace.trials.confinement"):
        monkeypatch.setattr(f"evalctl.{module}.SYSTEM", (*SYSTEM, str(cli.cwd.parent)))
    beside = script(cli.cwd.with_name(f"{cli.cwd.name}-beside"), "")
    script(cli.cwd / ".venv/bin/tool", f"ls {beside}; find {cli.cwd} -type f | sort")
    script(cli.cwd / "agent.sh", "tool")
    monkeypatch.setenv("PATH", f"{cli.cwd}/.venv/bin:{os.environ['PATH']}")
    write_suite(cli, case(), sandbox=settings("bubblewrap"))

    run(cli, "--runner-argv", "./agent.sh")

    seen = {beside, cli.cwd / ".venv/bin/tool", cli.cwd / "agent.sh"}
    assert set(map(Path, stored(cli, "output.txt").split())) == seen


@isolating
def test_lint_takes_a_mount_from_the_temporary_directory_as_a_run_does(cli, kind, scratch):
    check = script(scratch / "tools/check", "test -e done")
    files = {"fixture/notes.txt": "", "fix/done": ""}
    sandbox = settings(kind, mounts=[str(check.parent)])
    write_suite(
        cli, case() | {"solution": "fix"}, files=files, scorers=[shell_tests(str(check))], sandbox=sandbox
    )

    assert cli("lint", "s", ACK).exit == 0


@isolating
@pytest.mark.parametrize("queue", [pytest.param("dask", marks=pytest.mark.cluster), "spoolctl"])
def test_a_queued_trial_is_in_the_sandbox_too(cli, kind, queue):
    hidden = f"test ! -e {cli.cwd}/evals"
    scorers = [{"name": "exit-code"}, shell_tests(hidden)]
    write_suite(cli, case(hidden, exit_code=0), scorers=scorers, sandbox=settings(kind) | {"kind": "none"})

    assert run(cli, "--sandbox", kind, "--queue", queue, "--jobs", 1, "--fail-under", 100).exit == 0


@pytest.fixture
def server():
    class Greeter(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Greeter) as listening:
        threading.Thread(target=listening.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{listening.server_port}/"
        listening.shutdown()


@isolating
@pytest.mark.parametrize(
    ("network", "has_it"), [({}, True), ({"network": False}, False)], ids=["default", "off"]
)
def test_the_runner_has_the_network_unless_it_is_off_and_tests_only_if_they_ask(
    cli, kind, server, network, has_it
):
    call = f"""python3 -c 'import urllib.request as r; r.urlopen("{server}")'"""
    scorers = [
        {"name": "exit-code"},
        shell_tests(call, id="silent"),
        shell_tests(call, id="asks", network=True),
    ]

    play(cli, case(call, exit_code=0), scorers=scorers, sandbox=settings(kind, **network))

    scores = cli.read_json("evals/runs/r/cases/a/score.json")["scores"]
    assert [score["ok"] for score in scores] == [has_it, False, True]


@isolating
def test_streams_codes_and_variables_pass_through_unchanged(cli, kind, monkeypatch):
    monkeypatch.setenv("ODD", 'it\'s "$HOME"\n`two` lines')
    monkeypatch.setenv("UNLISTED", "secret")
    script = 'cat; printf %s "$ODD$UNLISTED"; env | grep SANDBOX; printf %050d 0 >&2; exit 127'
    runner = {"argv": ["sh", "-c", script], "stdin": "task", "env_allowlist": ["ODD"], "max_output_bytes": 40}

    play(
        cli,
        case("in:", exit_code=127, exact=f"in:{os.environ['ODD']}"),
        runner=runner,
        sandbox=settings(kind),
    )

    report = cli.read_json("evals/runs/r/cases/a/runner.json")
    assert (statuses(cli), stored(cli, "runner.stderr.txt")) == ({"a": "pass"}, "0" * 40)
    assert (report["stdout_truncated"], report["stderr_truncated"]) == (False, True)


@isolating
def test_a_runner_that_is_not_there_is_skipped_and_not_failed(cli, kind):
    reply = play(cli, case(exit_code=0), runner={"argv": ["no-such-agent"]}, sandbox=settings(kind))

    assert [group["code"] for group in reply.data["trial_errors"]] == ["E_RUNNER_FAILED"]
    assert stored(cli, "runner.stderr.txt") == "no-such-agent: not found, in the sandbox"


@isolating
def test_a_command_scorer_has_the_answers_and_the_trials_files(cli, kind):
    reads = (
        'cmp notes.txt "$EVALCTL_SUITE_DIR/fix/notes.txt" && grep -q notes "${EVALCTL_CASE_FILE%/*}"/*.patch'
    )
    files = {"fixture/notes.txt": "", "fix/notes.txt": "x\n"}
    solved = case("echo x > notes.txt") | {"solution": "fix"}

    play(cli, solved, files=files, scorers=[command_scorer(f"{reads} && {PASSING}")], sandbox=settings(kind))

    assert statuses(cli) == {"a": "pass"}


def sleepers(seconds):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [int(file.parent.name)] * (file.read_bytes() == f"sleep\0{seconds}\0".encode())
    return found


@isolating
@pytest.mark.parametrize("ending", ["exit", "timeout", signal.SIGTERM, signal.SIGKILL], ids=str)
def test_no_process_outlives_its_trial(cli, kind, ending, scratch):
    seconds = random.randrange(10**6, 10**7)
    daemon = f"(setsid sleep {seconds} < /dev/null > /dev/null 2>&1 &)"
    task = f"{daemon}; until [ -e go ]; do sleep 0.05; done"
    limit = {"timeout": 2 if kind == "bubblewrap" else 10}.get(ending, 60)
    write_suite(cli, case(task), runner={"timeout_seconds": limit}, sandbox=settings(kind))
    child = cli.spawn("run", "s", ACK)
    try:
        wait_until(lambda: sleepers(seconds))
        if ending == "exit":
            (next(scratch.glob("*/*/workspace")) / "go").touch()
        elif ending != "timeout":
            child.send_signal(ending)
        cli.finish(child)
        wait_until(lambda: not sleepers(seconds))
    finally:
        child.kill()
        for pid in sleepers(seconds):
            os.kill(pid, signal.SIGKILL)
