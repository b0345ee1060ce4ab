import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import workspace
from tests.support.cli import ACK, tree
from tests.support.shop import SHOP, good_agent, rash_agent, set_up_shop
from tests.support.stored_runs import HOSTILE, ODD_ID, SHOWN, flaky_shop, hostile_shop, patched_workspace

TRIAL = Path("evals/runs/r/cases/shipped")


@pytest.mark.slow
def test_the_first_trial_that_did_not_pass_is_shown_with_its_violations_in_place(cli):
    flaky_shop(cli, "--no-html")
    before = tree(cli.cwd)
    data = cli("show", "r", "shipped").data
    assert (data["trial"], data["k"], data["outcome"], data["listed"]) == (1, 4, "failed", "events")
    assert [
        (
            event["index"],
            event["turn"],
            event["type"],
            [(f["check"], f["required"]) for f in event["findings"]],
        )
        for event in data["events"]
    ] == [
        (0, 1, "caller", []),
        (1, 1, "call", [("only-open", True), ("look-first", False)]),
        (2, 1, "agent", []),
    ]
    assert [(c["key"], c["before"]["status"], c["after"]["status"]) for c in data["changes"]] == [
        ("C3", "shipped", "cancelled")
    ]
    assert data["usage"]["cost_usd"] == pytest.approx(0.0015)
    assert cli("show", "r", "shipped", "--trial", 0).data["outcome"] == "passed"
    assert cli("show", "r", "cancel-a").data["trial"] == 0
    assert tree(cli.cwd) == before


@pytest.mark.slow
def test_the_text_form_puts_the_violation_under_the_call(cli):
    flaky_shop(cli, "--no-html")
    text = cli("show", "r", "shipped", "--text").stdout
    assert re.search(
        r'1  call +cancel_order\(id="C3"\)\n +→ .*\n +✗ Only an open order .*\(only-open\): ', text
    )
    assert ("✗ Failed" in text, 'status: "shipped" → "cancelled"' in text) == (True, True)


def test_following_the_offered_pages_gives_every_event_once(cli):
    domain = SHOP.replace("[Please cancel A1]", "[Please cancel A1, Again A1]").replace(
        "id: cancel-a", "id: -a b"
    )
    cli(*set_up_shop(cli, domain=domain), "--run-id", "r", "--no-html")
    reply = cli("show", "--limit", 3, "--", "r", "-a b")
    events = reply.data["events"]
    while reply.commands:
        reply = cli.paste(reply.commands[-1])
        events += reply.data["events"]
    assert [(event["index"], event["turn"]) for event in events] == list(enumerate([1, 1, 1, 1, 2, 2, 2]))


def test_a_binary_files_bytes_do_not_crowd_out_the_rest_of_a_patch(cli):
    (cli.cwd / "noise").write_bytes(b"\0" + random.Random(0).randbytes(9999))
    case = workspace.case(f"cp {cli.cwd}/noise a.bin; echo hello > z.txt", text_contains=["done"])
    workspace.write_suite(cli, case)
    workspace.run(cli, id="w")
    lines = [line["text"] for line in cli("show", "w", "a").data["patch"]]
    assert lines[:3] == ["diff --git a/a.bin b/a.bin", "new file mode 100644", "Binary file of length 10000"]
    assert (lines[3], lines[-1]) == ("diff --git a/z.txt b/z.txt", "+hello")


def test_a_workspace_trial_pages_its_patch(cli):
    patched_workspace(cli)
    data = cli("show", "w", "a").data
    assert [(line["kind"], line["text"]) for line in data["patch"]][1:] == [
        ("file", "--- a/notes.txt"),
        ("file", "+++ b/notes.txt"),
        ("hunk", "@@ -1,2 +1,2 @@"),
        ("context", " top"),
        ("removed", "--- one"),
        ("added", "+two"),
    ]
    assert data["changed_paths"] == [{"path": "notes.txt", "status": "modified", "kind": "file"}]
    assert (data["stderr"][0]["text"], data["runner"]["exit_code"]) == ("careful", 0)
    assert [line["number"] for line in cli("show", "w", "a", "--cursor", 5).data["patch"]] == [6, 7]
    assert cli("show", "w", "b").data["listed"] == "output"


def test_another_long_list_is_cut_and_the_command_for_it_is_offered(cli):
    workspace.play(cli, workspace.case("seq 30; echo new > notes.txt"))
    reply = cli("show", "r", "a")
    assert (len(reply.data["output"]), reply.data["totals"]["output"]) == (20, 30)
    assert [line["text"] for line in cli.paste(*reply.commands).data["output"]] == [
        str(n) for n in range(1, 31)
    ]


def test_a_mistyped_case_gets_the_command_that_works(cli):
    cli(*set_up_shop(cli), "--run-id", "r", "--no-html")
    error = cli("show", "r", "shiped").error
    assert (error["code"], error["did_you_mean"]) == ("E_CASE_INVALID", "shipped")
    assert cli.paste(error["corrected_command"]).data["case"] == "shipped"


@pytest.mark.parametrize("flags", ["--trial 1", "--trial=-1", "--trial x", "--cursor 99", "--list lines"])
def test_a_bad_value_names_its_flag(cli, flags):
    cli(*set_up_shop(cli), "--run-id", "r", "--no-html")
    assert cli("show", "r", "shipped", *flags.split()).error["flag"] == re.split("[ =]", flags)[0]


@pytest.mark.slow
def test_a_copy_of_the_results_leads_to_its_run_and_never_to_another_with_that_id(cli):
    run = (*set_up_shop(cli), "--run-id", "r", "--no-html")
    cli(*run, "-o", "out")
    copy = "out/results.json"
    readers = [("show", copy, "shipped"), ("triage", "out"), ("regrade", copy), ("replay", "--failed", copy)]
    assert [cli(*words).exit for words in readers] == [0] * 4
    cli("jobs", "prune", "r", "--yes")
    cli(*run)
    assert ["holds no trials" in cli(*words).error["hint"] for words in readers] == [True] * 4
    cli.write(copy, '{"passAt": {}}')
    assert "sandtable" in cli("regrade", copy).error["message"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda: (TRIAL / "transcript.json").unlink(),
        lambda: (TRIAL / "state.json").write_text("{"),
        lambda: (TRIAL / "transcript.json").write_text(
            (TRIAL / "transcript.json").read_text().replace("C3", "A1")
        ),
    ],
)
def test_damaged_evidence_is_an_error_and_never_shown_as_what_was_graded(cli, damage):
    cli(*set_up_shop(cli, rash_agent()), "--run-id", "r", "--no-html")
    damage()
    error = cli("show", "r", "shipped").error
    assert (error["code"], str(TRIAL) in error["message"]) == ("E_RUN_CORRUPT", True)


def test_an_unfinished_run_shows_what_there_is_of_each_trial(cli):
    cli(*set_up_shop(cli), "--run-id", "r", "--no-html")
    for file in ("evals/runs/r/manifest.json", TRIAL / "state.json"):
        Path(file).unlink()
    shutil.rmtree("evals/runs/r/cases/cancel-b")
    shown = [cli("show", "r", case).data for case in ("cancel-a", "shipped", "cancel-b")]
    assert [(data["state"], data["outcome"], len(data["events"])) for data in shown] == [
        ("finished", "passed", 4),
        ("unfinished", "skipped", 3),
        ("not_started", "skipped", 0),
    ]
    assert "it has not started" in cli("show", "r", "cancel-b", "--text").stdout


def test_the_errors_of_earlier_attempts_are_kept_in_view(cli):
    run = *set_up_shop(cli, good_agent('open("ready")')), "-t", "shipped", "--run-id", "r", "--no-html"
    cli(*run)
    cli.write("ready", "")
    cli(*run)
    data = cli("show", "r", "shipped").data
    assert data["outcome"] == "passed"
    assert [(a["attempt"], a["error"]["code"]) for a in data["earlier_attempts"]] == [(0, "E_AGENT_FAILED")]


@pytest.mark.upstream
def test_a_run_that_upstream_wrote_is_shown_and_reported(cli):
    cases = workspace.case("echo hi; touch new", text_contains=["bye"]), workspace.case(id="b")
    workspace.write_suite(cli, *cases)
    subprocess.run([workspace.UPSTREAM, "run", "s", "--run-id", "r", ACK], check=True, capture_output=True)
    data = cli("show", "r", "a").data
    assert (data["outcome"], data["output"]) == ("failed", [{"number": 1, "text": "hi"}])
    assert data["checks"][0]["findings"] == [{"why": "missing text", "value": "bye"}]
    assert [path["path"] for path in data["changed_paths"]] == ["new"]
    assert cli("report", "r", "--format", "html").stdout.count('<details class="trial"') == 2
    Path("evals/runs/r/cases/a/score.json").unlink()
    assert cli("show", "r", "a").error["code"] == "E_RUN_CORRUPT"


@pytest.mark.slow
def test_hostile_text_stays_text_in_a_terminal(cli):
    hostile_shop(cli)
    patched_workspace(cli, text=HOSTILE.replace("\x00", ""))
    said, patch = cli("show", "r", ODD_ID, "--text").stdout, cli("show", "w", "a", "--text").stdout
    assert f"{SHOWN} \\ud800" in " ".join(said.split())
    assert "+" + SHOWN.replace("\\x00", "") in " ".join(patch.split())
    assert not re.search("[\x00\x07\x1b\u202e]", said + patch)
    assert cli("show", "r", ODD_ID).data["events"][-1]["text"] == f"{HOSTILE} \ud800"
