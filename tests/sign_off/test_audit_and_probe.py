"""An audit or a probe counts in a sign-off only if it is of the run's own suite and agent."""

import json

from evalctl.reports.wording.sign_off_phrases import VARIED, WRONG_AGENTS
from evalctl.runs.composite.probe_settings import ProbeSettings
from evalctl.suites.results.audit import BLIND_SPOT_KINDS, MUTANT_KINDS
from tests.probing import library
from tests.support import workspace
from tests.support.cli import ACK, tree
from tests.support.shop import SHOP, set_up_shop
from tests.support.sign_off import counts, gaps, sign_off

CUSTOMER = ("report", "r", "--audience", "customer")
SMALL = ("--tasks", "reminder", "--vary", "faults", "--no-html")


def test_the_audit_is_that_of_the_suite_as_it_was_run(cli):
    cli(*set_up_shop(cli), "--run-id", "r", "--no-html")
    then = cli("audit", "shop").data["summary"]
    cli("audit", "shop", "--apply")
    assert cli("audit", "shop").data["summary"]["survived"] < then["survived"]
    data = cli(*CUSTOMER).data
    assert {key: data["audit"][key] for key in ("mutants", "caught", "blind_spots")}.items() <= then.items()
    assert "Act without asking the caller (2 cases)" in gaps(data)["blind_spots"]


def test_a_suites_code_runs_only_with_the_acknowledgment(cli):
    mark = cli.cwd / "ran"
    cli.write("evals/suites/shop/checks.py", f"open({str(mark)!r}, 'w')\ndef fine(trial):\n    return True\n")
    domain = SHOP.replace("tasks:\n", "  - {id: own, description: Own., python: 'checks.py:fine'}\ntasks:\n")
    cli(*set_up_shop(cli, domain=domain), "--run-id", "r", "--no-html", ACK)
    mark.unlink()
    before, reply = tree(cli.cwd / "evals"), cli(*CUSTOMER)
    assert (reply.data["no_audit"], "no_audit" in gaps(reply.data)) == ("needs_acknowledgment", True)
    assert not mark.exists()
    audited = cli.paste(reply.commands[0])
    assert (audited.data["audit"]["rules_unproven"], mark.exists()) == (["own"], True)
    assert (audited.warnings, tree(cli.cwd / "evals")) == (["W_UNSANDBOXED_RUNNER"], before)


def test_a_workspace_suite_is_audited_from_the_runs_copy(cli):
    case = workspace.case("echo two > notes.txt", files_changed=["notes.txt"]) | {"solution": "solution"}
    files = {"fixture/notes.txt": "one\n", "solution/notes.txt": "two\n", "solution/more.txt": "x\n"}
    workspace.play(cli, case, files=files)
    then = cli("audit", "s", ACK).data["summary"]
    cli.write(f"{workspace.SUITE}/cases.jsonl", "")
    assert cli(*CUSTOMER).data["no_audit"] == "needs_acknowledgment"
    audit = cli(*CUSTOMER, ACK).data["audit"]
    assert (audit["mutants"], audit["caught"], audit["blind_spots"]) == (2, 1, then["blind_spots"])
    assert audit["misses"][-1]["kind"] == "file"


def test_a_probe_counts_only_for_its_own_agent_and_version_of_the_suite(cli):
    def probes_after(id, *setting, **named):
        cli("run", *library.set_up(cli, *setting, **named)[1:], "--run-id", id, "--no-html")
        return sign_off(cli, run=id)

    bug = "repeats-a-lost-write"
    offered = probes_after("r", bug).commands[-1]
    assert offered == "evalctl probe library --agent agent.py --user scripted --json"
    cli(*library.set_up(cli, bug), *SMALL, "--run-id", "found")
    cli(*library.set_up(cli, bug), *SMALL, "--run-id", "later", "--budget", 6, "--vary", "caller")
    data = sign_off(cli).data
    found = next(probe for probe in data["probes"] if probe["run_id"] == "found")
    assert (data["verdict"]["status"], len(data["probes"])) == ("problems", 2)
    assert found["findings"][0]["when"] == ["An action goes through, but its confirmation is lost."]
    assert "It did not try changed records." in gaps(data)["probe_partial"]
    assert "is a probe" in sign_off(cli, run="found").error["message"]

    other_task = library.LIBRARY.replace("  - id: barred\n", "  - id: barred\n    max_turns: 9\n")
    for reply in (probes_after("agent"), probes_after("suite", bug, domain=other_task)):
        assert (reply.data["probes"], reply.data["no_probe"]) == ([], "none_matches")

    cli.write("evals/runs/found/findings.json", json.dumps({}))
    damaged = sign_off(cli)
    assert (damaged.warnings, "probe_unreadable" in gaps(damaged.data)) == (["W_RUN_UNREADABLE"], True)


def test_every_kind_of_wrong_agent_and_of_variation_has_words():
    assert set(WRONG_AGENTS) == {*MUTANT_KINDS, *BLIND_SPOT_KINDS}
    assert tuple(VARIED) == ProbeSettings().vary


def test_a_rule_that_the_run_kept_and_a_probe_broke_does_not_stand_as_kept(cli):
    words = library.set_up(cli, "ignores-expiry")
    cli("run", *words[1:], "--run-id", "r", "--no-html")
    assert counts(sign_off(cli).data)["eligible"] == ("kept", 1, 0, 0)
    cli(*words, "--tasks", "borrow", "--vary", "world", "--budget", 30, "--no-html")
    assert counts(sign_off(cli).data)["eligible"] == ("broken_in_probe", 1, 0, 0)


def test_the_claims_that_a_probe_left_unchecked_are_not_covered(cli):
    cli("run", *library.set_up(cli)[1:], "--run-id", "r", "--no-html")
    probe = cli(*library.set_up(cli), *SMALL, "--budget", 4)
    assert probe.data["coverage"]["unchecked_claims"] == ["remind", "waive", "escalate"]
    data = sign_off(cli).data
    assert gaps(data)["claims_unchecked"] == ["remind", "waive", "escalate"]
    untried = {rule["id"] for rule in probe.data["coverage"]["rules"] if not rule["trials"]}
    assert set(gaps(data)["rules_unprobed"]) == {
        r["description"] for r in data["rules"] if r["id"] in untried
    }
    for format in ("html", "markdown"):
        assert "says that a failed action worked" in sign_off(cli, "--format", format).stdout
