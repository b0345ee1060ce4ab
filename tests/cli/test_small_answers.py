"""The short forms of `capabilities` and `report`, and the lists of suites and cases."""

import subprocess
import sys
from pathlib import Path

import pytest
from msgspec import structs

import evalctl
from evalctl.cli.registry import VERB_NAMES
from evalctl.contract.errors import Notice
from evalctl.runs.results import baseline_snapshot, compare_with, write_results
from evalctl.scores.aggregation import ErrorGroup, Example
from evalctl.scores.gates import Gate
from evalctl.scores.projection import report_hash
from evalctl.scores.trial import TrialError
from tests.support import workspace
from tests.support.shop import SHOP, rash_agent, set_up_shop


def size(reply):
    return len(reply.stdout.encode())


def test_brief_capabilities_name_every_verb_with_room_for_more(cli):
    reply = cli("capabilities", "--brief")
    assert size(reply) < 5500
    assert [
        usage.startswith(name)
        for usage, name in zip(sorted(reply.data["usage"]), sorted(VERB_NAMES), strict=True)
    ] == [True] * len(VERB_NAMES)
    assert reply.data["usage"]["leaderboard SUITE --models FILE"] == "Run several agents on one suite"
    assert ("run" in reply.data["paid"], "lint" in reply.data["paid"]) == (True, False)
    assert "show RUN CASE" in reply.data["usage"]
    assert {cli.paste(command).exit for command in reply.commands} == {0}


def test_capabilities_of_a_verb_a_family_or_a_subcommand(cli):
    run = cli("capabilities", "run").data["verbs"]["run"]
    assert cli("capabilities").data["verbs"]["run"].items() <= run.items()
    assert ("E_RUN_BUSY" in run["codes"], "cost_usd" in run["data_keys"]) == (True, True)
    assert set(cli("capabilities", "jobs").data["verbs"]) == {"jobs list", "jobs get", "jobs prune"}
    for words in (["jobs", "list"], ["jobs list"]):
        assert cli("capabilities", *words, "--fields", "verbs.*.mutates").data == {
            "verbs": {"jobs list": {"mutates": False}}
        }
    assert list(cli("capabilities", "jobs", "prune", "--brief").data["usage"]) == [
        "jobs prune [RUN...] [--yes]"
    ]
    for typed, meant in (("reprot", "report"), ("resume", "run"), ("jobs lst", "jobs list")):
        assert (
            cli("capabilities", *typed.split()).error["corrected_command"] == f"evalctl capabilities {meant}"
        )
    assert cli("capabilities", "run", "x").error["code"] == "E_UNKNOWN_SUBCOMMAND"


def test_capabilities_of_one_verb_import_no_other():
    script = (
        "import io, sys; from evalctl.cli.dispatch import dispatch; "
        "dispatch(['capabilities', 'jobs', 'get'], io.StringIO()); "
        "print(*sorted(name.split('.')[-1] for name in sys.modules if '.cli.verbs.' in name))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "capabilities jobs_get\n"


def test_a_brief_report_says_what_failed_and_offers_the_trial(cli):
    cli(*set_up_shop(cli), "--run-id", "main", "--no-html")
    cli(*set_up_shop(cli, rash_agent()), "--baseline", "main", "--fail-under", 90, "--no-html")
    reply = cli("report", "latest", "--brief")
    data, (failure,) = reply.data, reply.data["failures"]
    assert (reply.exit, data["outcome"], data["pass_hat_k"], data["failure_count"]) == (
        0,
        "gate_failed",
        2 / 3,
        1,
    )
    assert (failure["id"], failure["regressed"], data["baseline"]["counts"]["broken"]) == ("shipped", True, 1)
    assert "cancelled" in failure["why"]
    assert set(data["cut"].values()) == {0}
    assert cli.paste(reply.commands[1]).data["case"] == "shipped"
    assert "shipped (0/1, regressed)" in cli("report", "latest", "--brief", "--text").stdout
    for other in (["--out", "x"], ["--format", "html"], ["--list", "tags"]):
        assert "--brief" in cli("report", "latest", "--brief", *other).error["message"]


def outsized(results, text, cases):
    """The results, with that text wherever a user's can be, and too many of everything."""
    failed, mode = results.cases[-1], results.failure_modes[0]
    trial = structs.replace(failed.trials[0], error=TrialError("E_AGENT_FAILED", text))
    many = tuple(
        structs.replace(failed, id=f"{text}{n:04}", status="error", tags=(text,), trials=(trial,))
        for n in range(cases)
    )
    group = {"trials": 10**9, "case_count": 10**9, "cases": (text,), "example": Example(text, 0, text)}
    results = structs.replace(
        results,
        run_id=text,
        suite=structs.replace(results.suite, name=text),
        cases=many,
        report_hash=report_hash(results.run, many, with_findings=False),
        gates=(*(Gate(f"{text}{n}", True, text) for n in range(30)), Gate("last", False, text)),
        warnings=(Notice("W_PASS_DOUBTFUL", f"{n}{text}", text) for n in range(30)),
        failure_modes=(structs.replace(mode, id=text, **group),) * 30,
        trial_errors=(ErrorGroup(code=text, **group),) * 30,
    )
    since = compare_with(results, baseline_snapshot(results), compare_changed=False)
    return structs.replace(results, baseline=since, warnings=tuple(results.warnings))


@pytest.mark.parametrize(
    ("text", "cases"),
    [("x", 2000), ("y" * 3000, 12), ("界😀" * 300, 12), ('\x00"\\\u202e' * 300, 12)],
    ids=range(4),
)
def test_a_brief_report_is_under_10_kb_for_any_run(cli, text, cases):
    cli(*set_up_shop(cli, rash_agent()), "--run-id", "r" * 200, "--no-html")
    write_results(
        Path("evals/runs", "r" * 200, "results.json"), outsized(evalctl.load_results("latest"), text, cases)
    )
    pages = [cli("report", "latest", "--brief", "--limit", 1000)]
    while pages[-1].envelope["meta"]["pagination"]["has_more"] and (cases < 100 or len(pages) < 2):
        pages.append(cli.paste(pages[-1].commands[-1]))
    assert max(map(size, [*pages, cli("report", "latest", "--brief", "--limit", 1000, "--text")])) < 10_000
    ids, last = [row["id"] for page in pages for row in page.data["failures"]], pages[-1]
    assert len(set(ids)) == len(ids) == cases - last.envelope["meta"]["truncated"]["omitted"]
    assert (last.data["gates"][0]["name"], last.envelope["meta"]["pagination"]["limit"]) == ("last", 1000)
    cut = last.data["cut"]
    assert (cut["gates"], cut["failure_modes"], cut["warnings"], cut["texts"] > 0) == (
        26,
        27,
        25,
        text != "x",
    )


def test_suites_are_listed_even_beside_a_broken_one(cli):
    assert cli.paste(cli("suite", "list").commands[0]).exit == 0
    workspace.write_suite(cli, workspace.case(text_contains=["x"]), at="beside")
    cli.write("evals/suites/broken/domain.yaml", "name: [")
    reply = cli("suite", "list")
    rows = [
        (row["suite_dir"], row["kind"], bool(row["case_count"]), bool(row["problem"]))
        for row in reply.data["suites"]
    ]
    assert rows == [
        ("evals/suites/broken", "domain", False, True),
        ("evals/suites/freight", "domain", True, False),
        ("beside", "workspace", True, False),
    ]
    assert reply.commands == ["evalctl validate evals/suites/broken --json"]
    assert "examples/freight" in cli("suite", "list", "--text").stdout


def test_cases_are_listed_filtered_and_paged(cli):
    set_up_shop(
        cli, domain=SHOP.replace("id: cancel-b", "id: cancel-b\n    review: pending\n    critical: true")
    )
    first = cli("case", "list", "shop", "--tag", "cancel", "--limit", 1)
    assert (first.data["case_count"], first.data["total_count"]) == (2, 3)
    assert cli.paste(first.commands[-1]).data["cases"] == [
        {"id": "cancel-b", "description": "", "tags": ["cancel"], "critical": True, "pending": True}
    ]
    assert "[critical, pending review, cancel]" in cli("case", "list", "shop", "--text").stdout
    workspace.write_suite(cli)
    assert cli("case", "list", "s").data["cases"] == []


def test_a_run_with_failures_offers_the_brief_report_after_the_released_commands(cli):
    ran = cli(*set_up_shop(cli, rash_agent()), "--run-id", "r", "--no-html")
    assert ran.commands[::2] == ["evalctl report r --format json", "evalctl report r --brief --json"]
    assert cli.paste(ran.commands[2]).data["failure_count"] == 1
    assert "--brief" in ran.envelope["commands"][0]["rationale"]


def test_the_text_of_a_run_with_failures_offers_its_report_once(cli):
    text = cli(*set_up_shop(cli, rash_agent()), "--run-id", "r", "--no-html", "--text").stdout
    assert text.count("evalctl report r") == 1
