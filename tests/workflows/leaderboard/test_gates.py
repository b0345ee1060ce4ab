"""A board with gates says in every format who failed them."""

from tests.workflows.leaderboard import boards

FAILED = "pass^1 is 66.7%, below 90%"


def test_every_format_leads_with_a_failed_gate_and_lists_each_agents(cli):
    boards.set_up(cli, boards.GOOD, boards.RASH)
    gated = boards.board(cli, "--fail-under", 90)
    assert (gated.exit, gated.data["outcome"]) == (6, "gate_failed")
    assert not any("leaderboard" in command for command in gated.commands)
    text = boards.board(cli, "--fail-under", 90, "--text").stdout
    pages = [(cli.cwd / gated.data["files"][form]).read_text() for form in ("markdown", "html")]
    for page in (text, *pages):
        assert "A gate failed for rash. good leads" in page
        assert FAILED in page.replace("\\", "")
        assert "is 100.0%, at or above 90%" in page
    assert "✗ A gate failed" in text
    assert 'class="notice verdict bad"' in pages[1]

    passed = boards.board(cli, "--fail-under", 30)
    assert (passed.exit, passed.data["outcome"]) == (0, "complete")
    assert "gate" not in boards.board(cli, "--text").stdout.lower().replace(str(cli.cwd).lower(), "")


def test_latest_is_one_earlier_run_and_never_a_row(cli):
    def gated(*flags):
        return boards.board(cli, "--baseline", "latest", "--fail-on-regression", *flags)

    boards.set_up(cli, boards.RASH)
    boards.board(cli)
    cli("regrade", "board-shop-rash", "--run-id", "regraded")
    cli("regrade", "regraded", "--run-id", "twice")
    refused = gated().error
    assert (refused["code"], "leaderboard" in refused["hint"]) == ("E_RUN_NOT_FOUND", True)

    cli("run", "shop", "--agent", "good.py", "--user", "scripted", "--run-id", "main", "--no-html")
    boards.list_models(cli, boards.RASH, boards.GOOD)
    assert "--baseline main" in gated("--dry-run").commands[0]
    for flags in ((), ("--no-resume",), ()):
        reply = gated(*flags)
        verdicts = {
            label: row["gates"][-1]["ok"] for label, row in boards.rows(reply).items() if "gates" in row
        }
        assert (reply.exit, verdicts) == (6, {"good": True, "rash": False})
        assert 'The baseline is run "main".' in reply.stderr


def test_a_row_is_not_gated_against_itself(cli):
    boards.set_up(cli, boards.RASH)
    boards.board(cli)
    gated = ("--baseline", "board-shop-rash", "--fail-on-regression")
    refused = boards.board(cli, *gated)
    assert ("itself" in refused.error["message"], "Row 1" in refused.stderr) == (True, False)
    assert boards.board(cli, *gated, "--no-resume").exit == 0
