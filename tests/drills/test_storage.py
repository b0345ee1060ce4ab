"""A full disk, a folder that cannot be written, and files that are torn."""

import pytest

from tests.drills.rig import some_steps
from tests.drills.suites import Domain, Workspace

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
