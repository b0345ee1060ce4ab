"""A suite with two scorers of one kind: each failure is shown with its own scorer's output."""

from tests.support.cli import ACK
from tests.support.workspace import case, play

SCORERS = [
    {"name": "tests", "id": id, "command": f"echo said-by-{id}; exit 1", "shell": True}
    for id in ("unit", "e2e")
]


def test_lint_and_the_report_quote_each_scorers_own_output(cli):
    files = {"fixture/notes.txt": "one\n", "fix/notes.txt": "two\n"}
    play(cli, case() | {"solution": "fix"}, files=files, scorers=SCORERS)

    [linted] = cli("lint", "s", ACK).data["cases"]
    said = [(each["message"].split('"')[1], each["message"].split()[-1]) for each in linted["problems"]]
    assert said == [("unit", "said-by-unit"), ("e2e", "said-by-e2e")]
    report = cli("report", "r", "--text").stdout
    assert "said-by-unit" in report and "said-by-e2e" in report
