"""A full disk, a folder that cannot be written, and files that are torn."""

import random

import pytest

from tests.drills.rig import KILLS, SEED, some_steps
from tests.drills.suites import Domain, Workspace
from tests.support.cli import tree

REFUSALS = {Domain: {"E_STORAGE_FAILED"}, Workspace: {"E_STORAGE_FAILED", "E_SCORER_FAILED"}}


@pytest.mark.parametrize("fault", ["no_room_to_create", "no_room_to_write", "no_room_for_a_moment"])
def test_a_disk_that_fills_at_any_step_is_a_declared_error_and_never_a_grade(rig_for, kind, fault):
    rig, refused = rig_for(kind, cases=2, jobs=1), 0
    for step in some_steps(rig, fault):
        rig.reset()
        reply = rig.run(fault=(fault, step))
        if reply.exit == 0:
            rig.judge(reply)
            continue
        refused += 1
        assert (reply.exit, reply.error["code"] in REFUSALS[kind]) == (3, True), (step, reply.stdout)
        assert ("resume_command" in reply.error) == rig.path.exists()
        rig.finish()
    assert refused or fault == "no_room_for_a_moment"


def read_only(folder, yes=True):
    for path in (folder, *folder.rglob("*")):
        mode = path.stat().st_mode
        path.chmod(mode & ~0o222 if yes else mode | 0o200)


@pytest.mark.parametrize("state", ["new", "killed", "finished"])
def test_a_read_only_runs_folder_is_refused_before_any_trial_is_paid_for(rig_for, kind, state):
    rig = rig_for(kind, cases=2, jobs=1)
    if state != "new":
        rig.run(fault=("kill", rig.steps // 2) if state == "killed" else None)
    before = tree(rig.runs)
    read_only(rig.runs)
    try:
        reply = rig.run(fault=("obey_permissions",))
    finally:
        read_only(rig.runs, False)
    assert (tree(rig.runs), rig.logged("start", rig.life)) == (before, set())
    if state == "finished":
        rig.judge(reply)
    else:
        assert (reply.exit, reply.error["code"]) == (3, "E_STORAGE_FAILED")
        assert "evals/runs" in reply.error["message"] and "Permission denied" in reply.error["message"]
        rig.finish()


def tear(file, chance):
    """As a power cut leaves a file: empty, cut short, or of its full length and ending in zeros."""
    content = file.read_bytes()
    start = content[: chance.randrange(len(content) - 2)]
    file.write_bytes(chance.choice([b"", start, start.ljust(len(content), b"\0")]))


@pytest.mark.parametrize("was_finished", [True, False], ids=["finished", "killed"])
def test_a_torn_file_costs_at_most_the_trial_whose_evidence_it_was(rig_for, kind, was_finished):
    rig, chance = rig_for(kind), random.Random(f"{SEED} {was_finished}")
    evidence = f"cases/c1/{kind.evidence}"
    names = ["cases/c0/state.json", evidence, "results.json", "manifest.json", ".reservation.json"]
    names += ["usage.jsonl"] if kind is Domain else ["cases/c2/score.json"]
    for torn in [[name] for name in names] * 3 if KILLS else [["results.json"], names]:
        rig.reset()
        rig.run()
        rig.cli.write("evals/runs/r/.reservation.json", '{"heartbeat_ts": "1970-01-01T00:00:00Z"}')
        if evidence in torn:
            rig.excuse(*(token for token in rig.stored() if "-c1-" in token))
        for name in torn:
            tear(rig.path / name, chance)
        if not was_finished:
            (rig.path / "manifest.json").unlink()
        rig.finish()
        assert len(rig.logged("start", rig.life)) == (evidence in torn)
        assert rig.cli("report", "r", "--json").data["report_hash"] == rig.expected[1]
        if kind is Domain:
            calls = rig.cli("report", "r", "--json").data["usage"]["models"]
            assert "usage.jsonl" in torn or calls[0]["input_tokens"] == len(rig.logged("start"))


def test_a_torn_record_is_named_and_nothing_is_run_or_removed(rig_for, kind):
    rig = rig_for(kind, cases=1)
    rig.run()
    tear(rig.path / "run.json", random.Random(SEED))
    before, reply = tree(rig.path), rig.run()
    assert (reply.exit, reply.error["code"], tree(rig.path)) == (1, "E_RUN_CORRUPT", before)
    assert "run.json" in reply.error["message"]
