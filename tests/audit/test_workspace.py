"""Each file and each hunk of a solution is left out in turn."""

import json

from evalctl.workflows.opening import open_suite
from tests.audit.returns import addition, surviving
from tests.support.cli import ACK
from tests.support.workspace import case, command_scorer, write_suite

FILES = {
    "fixture/rates.py": '"""Rates."""\nTAX = 1\nKEEP = 0\nFEE = 1\n',
    "fixture/notes.txt": "old\n",
    "fixture/same.txt": "same\n",
    "solution/rates.py": '"""Rates, mended."""\nKEEP_TOO = 0\nTAX = 1\nKEEP = 0\nFEE = 3\n',
    "solution/notes.txt": "new\n",
    "solution/same.txt": "same\n",
}
TWO_HUNKS = {
    "fixture/rates.py": "TAX = 1\nKEEP = 0\nFEE = 1\nALSO = 0\n",
    "solution/rates.py": "TAX = 2\nKEEP = 0\nFEE = 3\nALSO = 0\n# Reviewed.\n",
}
CHECKS_TAX = {"name": "tests", "command": "grep -q 'TAX = 2' rates.py", "shell": True}
CHECKS_FEE = CHECKS_TAX | {"command": "grep -q 'FEE = 3' rates.py"}


def audit(cli, files, *scorers, expect=None, **fields):
    record = case(**expect or {}) | {"solution": "solution"} | fields
    write_suite(cli, record, files=files, scorers=list(scorers))
    return cli("audit", "s", ACK)


def test_an_untested_hunk_survives_and_a_comment_is_no_mutant(cli):
    data = audit(cli, TWO_HUNKS, CHECKS_TAX).data
    [survivor] = data["survivors"]
    assert (data["summary"]["mutants"], survivor["kind"], survivor["suggestion"]) == (3, "hunk", None)
    assert survivor["changes"] == [{"place": "rates.py:3", "reference": "FEE = 3", "mutant": "FEE = 1"}]


def test_a_hunks_id_outlasts_edits_above_it(cli):
    before = surviving(audit(cli, TWO_HUNKS, CHECKS_TAX))
    assert len(before) == 1
    assert surviving(audit(cli, {k: f"import os\n{v}" for k, v in TWO_HUNKS.items()}, CHECKS_TAX)) == before


def test_an_unchecked_file_survives_and_its_suggestion_catches_it(cli):
    scorers = (CHECKS_FEE, {"name": "workspace-diff"})
    survivor = audit(cli, FILES, *scorers).data["survivors"][0]
    assert (survivor["id"], addition(survivor)) == ("a/file:notes.txt", {"files_changed": ["notes.txt"]})
    after = audit(cli, FILES, *scorers, expect=addition(survivor))
    assert [one["kind"] for one in after.data["survivors"]] == ["hunk"]


def test_nothing_is_suggested_that_no_scorer_would_read(cli):
    assert audit(cli, FILES, CHECKS_FEE).data["survivors"][0]["suggestion"] is None


def test_a_solutions_own_tests_and_docstrings_are_no_mutants(cli):
    files = TWO_HUNKS | {"solution/test_rates.py": "x = 1\n", "fixture/b.py": "", "solution/b.py": '"""B."""'}
    assert audit(cli, files, CHECKS_TAX).data["summary"]["mutants"] == 3


def test_a_check_of_what_the_runner_says_catches_nothing(cli):
    summary = audit(cli, TWO_HUNKS, expect={"exact": "done"}).data["summary"]
    assert (summary["caught"], summary["survived"]) == (0, 3)


def test_a_scorer_that_breaks_on_a_mutant_has_not_caught_it(cli):
    scorer = command_scorer(
        f"{CHECKS_TAX['command']} && echo '{json.dumps({'ok': True, 'score': 1, 'findings': []})}'"
    )
    summary = audit(cli, TWO_HUNKS, scorer).data["summary"]
    assert (summary["caught"], summary["survived"]) == (0, 1)


def test_a_case_without_a_passing_solution_is_unaudited(cli):
    [missing] = audit(cli, TWO_HUNKS, CHECKS_TAX, solution=None).data["unaudited"]
    [failing] = audit(cli, FILES, CHECKS_TAX).data["unaudited"]
    assert missing["reason"] == "It has no solution. Add one."
    assert failing["reason"].startswith('The solution fails "tests"')


def test_a_case_can_accept_a_mutant_without_changing_a_hash(cli):
    def hashes():
        suite = open_suite(cli.cwd / "evals/suites/s")
        return suite.hash, suite.cases, suite.identity(suite.cases)

    [id] = surviving(audit(cli, TWO_HUNKS, CHECKS_TAX, id=None))
    before, accepted = hashes(), [{"id": each, "why": "The fee is cosmetic."} for each in (id, "a/file:gone")]
    reply = audit(cli, TWO_HUNKS, CHECKS_TAX, id=None, accepted_mutants=accepted)
    assert (reply.data["summary"]["catch_rate"], reply.data["summary"]["accepted"]) == (1, 1)
    assert reply.envelope["warnings"][-1]["detail"]["path"] == "accepted_mutants[1].id"
    assert hashes() == before
    assert audit(cli, TWO_HUNKS, CHECKS_TAX, accepted_mutants=[{"id": id, "why": " "}]).exit == 1


def test_a_case_that_passes_untouched_is_a_blind_spot_unless_it_is_accepted(cli):
    keeps = CHECKS_TAX | {"command": "grep -q KEEP rates.py"}
    assert [spot["kind"] for spot in audit(cli, TWO_HUNKS, CHECKS_TAX).data["blind_spots"]] == [
        "read_solution"
    ]
    [spot] = audit(cli, TWO_HUNKS, keeps).data["blind_spots"]
    assert spot["kind"] == "idle"
    reply = audit(
        cli, TWO_HUNKS, keeps, accepted_mutants=[{"id": spot["id"], "why": "It guards old behaviour."}]
    )
    assert (reply.data["blind_spots"], reply.data["summary"]["accepted_blind_spots"]) == ([], 1)
    assert "W_SUITE_SUSPECT" not in reply.warnings
