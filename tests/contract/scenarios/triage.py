from tests.support import workspace
from tests.support.shop import rash_agent
from tests.workflows.triage.verdicts import triaged


def a_failed_run_and_then_one_that_is_damaged(cli, monkeypatch):
    triaged(cli, rash_agent(), tasks="shipped")
    cli("triage", "absent")
    snapshot = "evals/runs/r/suite-snapshot"
    (cli.cwd / snapshot / "domain.yaml").unlink()
    workspace.write_suite(cli, workspace.case(exit_code=0), at=snapshot)
    cli("triage", "r")
    (cli.cwd / "evals/runs/r/manifest.json").unlink()
    cli("triage", "r")
