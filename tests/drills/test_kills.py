"""SIGKILL of the coordinator, at any point of a run or of its resumes."""

import random
import re
import time
from collections import Counter

import pytest

from tests.drills.rig import KILLS, SEED, some_steps
from tests.drills.suites import KINDS, Workspace
from tests.support.cli import tree

PHASES = ("start-up", "snapshot", "in a trial", "between end and marker", "finishing")


def phase_of(rig):
    """Where the latest life was when it died."""
    started, ended = rig.logged("start", rig.life), rig.logged("end", rig.life)
    if not rig.path.exists():
        return "snapshot" if any(rig.runs.glob(".*/")) else "start-up"
    if started - ended:
        return "in a trial"
    if len(rig.marked()) == rig.trials:
        return "finishing"
    if ended - rig.stored() or (started and len(rig.stored()) > len(rig.marked())):
        return "between end and marker"
    return "between trials" if started else "start-up"


def kill_at_random(rig, chance):
    """From outside after a random start, or from inside at a random step. The life may end first."""
    left = rig.trials - len(rig.marked())
    resume = rig.path.exists() and chance.random() < 0.5
    if chance.random() < 0.5:
        starts, delay = chance.randint(0, left), chance.random() * 0.02
        rig.start(resume=resume)
        rig.wait_for(lambda: len(rig.logged("start", rig.life)) >= starts)
        time.sleep(delay)
        return rig.kill()
    # Starting and finishing take so few of the steps that an even spread would miss them.
    steps = range(rig.steps * (left + 1) // (rig.trials + 1))
    step = chance.choice(chance.choice([steps[:8], steps, steps, steps[-8:]]))
    return rig.run(resume=resume, fault=(chance.choice(["kill", "kill_in_a_write"]), step))


def test_random_kills_lose_no_finished_trial_and_repeat_none(rig_for, kind):
    rig = rig_for(kind, cases=4, k=2, jobs=3, seconds=0.02)
    chance, phases, in_resumes, runs = random.Random(SEED), Counter(), 0, 0
    while phases.total() < (KILLS // len(KINDS) or 4):
        rig.reset()
        runs += 1
        for _ in range(chance.randint(1, 3)):
            is_resume = rig.path.exists()
            if kill_at_random(rig, chance).exit >= 0:
                break
            phases[phase_of(rig)] += 1
            in_resumes += is_resume
        rig.finish()
    print(f"\n{kind.name}: {phases.total()} kills in {runs} runs, {in_resumes} of them during a resume")
    print(*(f"  {phases[phase]:4} {phase}" for phase in (*PHASES, "between trials")), sep="\n")
    if KILLS >= 200:
        assert in_resumes >= 10 and phases["in a trial"] >= 10
        assert set(PHASES) <= set(phases)


@pytest.mark.parametrize("fault", ["kill", "kill_in_a_write"])
def test_a_kill_at_any_step_costs_at_most_the_trial_in_progress(rig_for, kind, fault):
    rig, killed = rig_for(kind, cases=2, jobs=1), 0
    for step in some_steps(rig, fault):
        rig.reset()
        killed += rig.run(fault=(fault, step)).exit < 0
        rig.finish()
        assert kind is not Workspace or len(list(rig.path.glob("cases/*/workspace/answer.txt"))) == 2
    assert killed


def test_a_kill_at_any_step_of_a_resume_costs_no_more(rig_for, kind):
    rig = rig_for(kind, cases=3, jobs=1)
    for step in some_steps(rig, "resume"):
        rig.reset()
        assert rig.run(fault=("kill", rig.steps * 3 // 5)).exit == -9
        assert rig.cli("status", "r").data["state"] == "stale"
        rig.run(resume=True, fault=("kill", step // 2))
        rig.finish()


@pytest.mark.parametrize(
    ("sabotage", "complaint"),
    [("forget", "Finished trials were lost"), ("repeat", "More was repeated"), ("invent", "never ended")],
)
def test_the_drill_can_fail(rig_for, sabotage, complaint):
    rig = rig_for(Workspace, cases=1)
    rig.run()
    (token,) = rig.stored()
    if sabotage == "forget":
        (rig.path / "cases/c0/output.txt").write_text("")
    elif sabotage == "repeat":
        rig.cli.write(f"log/{token}0.start", "")
    else:
        (rig.cli.cwd / f"log/{token}.end").unlink()
    with pytest.raises(AssertionError, match=complaint):
        rig.finish()


def test_a_paid_runner_is_not_repeated_after_a_kill_during_scoring_unless_its_work_is_damaged(cli, rig_for):
    rig = rig_for(Workspace, cases=2, k=2, jobs=4, mishap="sleep 1; mkdir d; echo x > d/f; ln -s d/f link")
    rig.trouble.touch()
    slow = cli.write("slow-scorer", "")
    rig.start()
    try:
        rig.wait_for(lambda: len(rig.logged("scoring")) == 4)
        rig.kill()
    finally:
        slow.unlink()
    paid = (rig.path / "cases/c1/output.txt").read_text()
    cli.write("evals/runs/r/cases/c1@1/workspace/answer.txt", "wrong\n")
    rig.excuse(re.findall(r"token=([\w-]+)", (rig.path / "cases/c1@1/output.txt").read_text())[0])
    rig.finish()
    assert (rig.path / "cases/c1/output.txt").read_text() == paid
    assert sorted(token.split("-")[1] for token in rig.logged("start", rig.life)) == ["c1"]
    work = {"answer.txt": b"right\n", "notes.txt": b"one\n", "d": False, "d/f": b"x\n", "link": b"x\n"}
    assert tree(rig.path / "cases/c1/workspace") == work


@pytest.mark.skipif(not KILLS, reason="It takes a second for each step. `make drills` runs it.")
@pytest.mark.parametrize("fault", ["kill", "no_room_to_write"])
def test_no_fault_at_any_step_costs_a_paid_runner_whose_scoring_has_begun(rig_for, fault):
    rig, rescued = rig_for(Workspace, cases=1, seconds=1), 0
    for step in range(rig.steps // 2, rig.steps):
        rig.reset()
        rig.run(fault=(fault, step))
        scoring = rig.logged("scoring")
        rescued += len(scoring - rig.stored())
        rig.finish()
        assert scoring <= rig.stored()
    assert rescued
