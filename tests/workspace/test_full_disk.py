"""A disk that fills under a runner or a scorer is no failure of the agent's."""

import errno
import os
from types import SimpleNamespace

import pytest

from tests.support.workspace import case, command_scorer, play, run, statuses, write_suite


@pytest.fixture
def full(cli, monkeypatch):
    """Every disk is full while this file exists."""

    def fstatvfs(_):
        free = 0 if flag.exists() else 10**6
        return SimpleNamespace(f_frsize=4096, f_blocks=10**7, f_bfree=free, f_bavail=free, f_files=0)

    flag = cli.cwd / "full"
    monkeypatch.setattr(os, "fstatvfs", fstatvfs)
    return flag


@pytest.mark.parametrize("who", ["runner", "runner before tests", "tests", "command"])
def test_a_failure_on_a_full_disk_skips_the_trial_and_its_next_attempt_counts_as_a_retry(cli, full, who):
    works = f"[ -e {full}.freed ] || ! touch {full}"
    verdict = """echo '{"ok": '$ok', "score": 0, "findings": []}'"""
    scorer = {
        "runner": {"name": "exit-code"},
        "runner before tests": {"name": "tests", "argv": ["true"]},
        "tests": {"name": "tests", "command": works, "shell": True},
        "command": command_scorer(f"ok=false; {works} && ok=true; {verdict}"),
    }[who]
    write_suite(cli, case(works if "runner" in who else "true", exit_code=0), scorers=[scorer])

    stopped = run(cli, "--fail-under", 100)

    assert (stopped.exit, statuses(cli), "TMPDIR was full" in stopped.stdout) == (4, {"a": "error"}, True)
    full.rename(f"{full}.freed")
    resumed = run(cli, "--fail-under", 100)
    assert (resumed.exit, resumed.data["scores"]["retried_trials"]) == (0, 1)


def test_a_trial_that_passes_on_a_full_disk_is_kept(cli, full):
    assert play(cli, case(f"touch {full}", exit_code=0), scorers=[{"name": "exit-code"}]).exit == 0
    assert statuses(cli) == {"a": "pass"}


def test_a_workspace_that_does_not_fit_in_the_run_is_left_out_whole_and_its_grade_is_kept(cli, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    log = cli.cwd / "log"
    with monkeypatch.context() as patch:
        patch.setattr("evalctl.workspace.trials.trial.os", SimpleNamespace(**vars(os) | {"rename": refuse}))
        patch.setattr("evalctl.workspace.trees.replicas.restamp", refuse)
        assert play(cli, case(f"echo ran >> {log}", exit_code=0), scorers=[{"name": "exit-code"}]).exit == 3

    assert (run(cli).exit, statuses(cli), log.read_text()) == (0, {"a": "pass"}, "ran\n")
    assert not [path for path in (cli.cwd / "evals/runs/r/cases/a").iterdir() if path.is_dir()]
