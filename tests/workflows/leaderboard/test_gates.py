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
