import shutil
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from tests.support import workspace
from tests.support.cli import ACK
from tests.support.shop import sessions
from tests.support.step_service import StepService
from tests.workflows.leaderboard.boards import GOOD, OUT, RASH, board, order, rows, set_up


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.links, self.tags, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [dict(attributes)["href"]] if tag == "a" else []

    def handle_data(self, data):
        self.text += data


def pages(folder):
    markdown = MarkdownIt("commonmark").enable("table").render((folder / "leaderboard.md").read_text())
    return Page((folder / "leaderboard.html").read_text()), Page(markdown)


@pytest.mark.slow
def test_each_row_links_to_its_own_report_after_the_folder_is_moved(cli):
    set_up(cli, GOOD, RASH)
    reply = board(cli, "-o", "site/board")
    added = {key: reply.data[key] for key in ("files", "suite_name")}
    assert cli.read_json("site/board/leaderboard.json") | added == reply.data
    moved = (cli.cwd / "site/board").rename(cli.cwd / "elsewhere")
    shutil.rmtree(cli.cwd / "evals")
    for page in pages(moved):
        assert page.links == [row["report"] for row in reply.data["rows"]]
    for row in reply.data["rows"]:
        assert row["run_id"] in (moved / row["report"]).read_text()


@pytest.mark.slow
def test_markup_in_a_label_stays_text(cli):
    label = "<script>x</script> | [bold]a](b) *c*"
    set_up(cli, GOOD | {"label": label}, RASH | {"label": "\x1b[31mred"})
    printed = board(cli, "--text")
    assert label in printed.stdout and "\x1b" not in printed.stdout + printed.stderr
    for page in pages(cli.cwd / OUT):
        assert label in page.text and "\x1b" not in page.text
        assert ("script" in page.tags, len(page.links), page.tags.count("tr")) == (False, 3, 4)


def test_a_folder_that_cannot_be_written_is_found_before_any_trial(cli):
    set_up(cli, GOOD)
    cli.write("taken", "")
    assert (board(cli, "-o", "taken/board").error["flag"], sessions(cli)) == ("--out", [])


@pytest.mark.parametrize(
    ("text", "line", "path", "words"),
    [
        (
            "models:\n- {label: a, agent: noop}\n- {label: A, agent: claude}",
            3,
            "models[1].label",
            "Line 2 has",
        ),
        ("models:\n- label: a\n  agnet: claude", 3, "models[0].agnet", 'Did you mean "agent"'),
        ("models:\n- label: a\n  agent: cluade", 3, "models[0].agent", 'Did you mean "claude"'),
        ("models:\n- label: a", 2, "models[0]", 'needs "agent"'),
        ("models:\n- {label: ' ', agent: claude}", 2, "models[0].label", "empty"),
        ("models:\n- {label: Do Nothing, agent: claude}", 2, "models[0].label", "by itself"),
        ("models:\n- label: a\n  agent: claude\n  effort: hihg", 4, "models[0].effort", 'mean "high"'),
        ("models:\n- label: a\n  agent: good.py\n  effort: low", 4, "models[0].effort", "is a model"),
        (
            "models:\n- label: a\n  agent: claude\n  runner_argv: x",
            4,
            "models[0].runner_argv",
            "does not fit",
        ),
        ("\nuser: scriptd\nmodels: [{label: a, agent: claude}]", 2, "user", 'mean "scripted"'),
        ("k: 0\nmodels: [{label: a, agent: claude}]", 1, "k", "1 or more"),
        ("models: []", 1, "models", "empty"),
        ("- {label: a, agent: claude}", 1, "", "must be a map"),
    ],
)
def test_a_fault_in_the_models_file_is_named_with_its_place(cli, text, line, path, words):
    set_up(cli)
    cli.write("models.yaml", text)
    (problem,) = board(cli).error["problems"]
    assert (problem["file"], problem["line"], problem["path"]) == ("models.yaml", line, path)
    assert words in problem["message"]
    assert not (cli.cwd / "evals/runs").exists()


@pytest.mark.parametrize("path", ["absent.yaml", "evals"])
def test_a_path_that_is_no_file_names_its_flag(cli, path):
    set_up(cli)
    assert cli("leaderboard", "shop", "-m", path).error["flag"] == "--models"


@pytest.mark.slow
def test_a_header_goes_to_the_rows_that_are_services_and_is_never_written(cli):
    with StepService() as service:
        set_up(cli, {"label": "service", "agent": service.url}, GOOD)
        reply = board(cli, "--agent-header", "Authorization: Bearer dummy-token-1")
    assert (reply.exit, {head["Authorization"] for _, head in service.heads}) == (0, {"Bearer dummy-token-1"})
    assert not any(b"dummy-token" in file.read_bytes() for file in cli.cwd.rglob("*") if file.is_file())


def runners(cli, **commands):
    listed = "".join(f'- {{label: {label}, runner_argv: "{argv}"}}\n' for label, argv in commands.items())
    cli.write("models.yaml", f"k: 1\nmodels:\n{listed}")


@pytest.mark.slow
def test_a_workspace_suite_ranks_runners_once_it_is_acknowledged(cli):
    cases = [workspace.case(id=name, files_exist=[name]) for name in "ab"]
    workspace.write_suite(cli, *cases, at=".")
    runners(cli, one="touch a", both="touch a b")
    command = ("leaderboard", ".", "-m", "models.yaml")
    assert cli(*command).error["code"] == "E_UNSANDBOXED_RUNNER_UNACK"
    offered = cli(*command, "--dry-run").envelope["commands"][0]
    assert ACK not in offered["command"] and ACK in offered["rationale"]
    reply = cli(*command, ACK)
    assert order(reply) == [(1, "both"), (2, "one"), (None, "do nothing")]
    scores = rows(reply)["one"]["scores"]
    assert (scores["pass_hat_1"], scores["violations"], scores["latency"]["turns"]) == (0.5, None, 2)
    assert "W_RUN_REUSED" in cli(*command, ACK).warnings  # The board's own files are not the suite's.


@pytest.mark.slow
def test_a_runner_that_cannot_start_is_attempted_again_by_the_next_call(cli):
    workspace.write_suite(cli, workspace.case(files_exist=["a"]))
    runners(cli, present="touch a", late=cli.cwd / "late")
    first = cli("leaderboard", "s", "-m", "models.yaml", ACK)
    assert (first.exit, rows(first)["late"]["setback"]["code"]) == (4, "E_RUNNER_FAILED")
    (cli.cwd / "late").symlink_to(shutil.which("true"))
    assert order(cli.paste(first.commands[0])) == [(1, "present"), (None, "do nothing"), (2, "late")]


@pytest.mark.slow
def test_a_runners_row_has_no_gate_that_nobody_asked_for_and_resumes_as_a_run(cli):
    workspace.write_suite(cli, workspace.case(files_exist=["a"]))
    runners(cli, present="touch a", late=cli.cwd / "late")
    cli("leaderboard", "s", "-m", "models.yaml", ACK)
    reports = [cli("report", f"board-s-{label}", "--format", "json").data for label in ("present", "late")]
    assert [(each["outcome"], each["gates"]) for each in reports] == [("complete", []), ("incomplete", [])]
    (cli.cwd / "late").symlink_to(shutil.which("true"))
    resumed = cli("run", "--resume", "board-s-late", ACK).data
    assert (resumed["outcome"], resumed["scores"]["skipped_trials"]) == ("complete", 0)


def test_a_workspace_suite_refuses_the_keys_and_flags_of_a_domain(cli):
    workspace.write_suite(cli, workspace.case(exit_code=0))
    cli.write("models.yaml", "user: scripted\nmodels: [{label: a, agent: claude}]")
    command = ("leaderboard", "s", "-m", "models.yaml", ACK)
    assert [each["path"] for each in cli(*command).error["problems"]] == [
        "user",
        "models[0]",
        "models[0].agent",
    ]
    assert cli(*command, "--provider", "bedrock").error["flag"] == "--provider"
