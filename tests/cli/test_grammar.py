import pytest

from evalctl.cli.parsing.grammar import read_words
from evalctl.cli.parsing.parse import flags_of, read_plain_words
from evalctl.cli.registry import VERB_NAMES, load_verb
from tests.support.cli import tree
from tests.support.shop import SHOP, rash_agent, set_up_shop

NOOP = ("run", "shop", "--agent", "noop")


@pytest.fixture
def shop(cli):
    cli(*set_up_shop(cli, rash_agent()), "--run-id", "first")


@pytest.mark.parametrize("name", VERB_NAMES)
@pytest.mark.parametrize("words", [["--help"], ["examples/freight", "--force", "--bogus", "-h", "--json"]])
def test_help_changes_nothing_whatever_stands_beside_it(cli, name, words):
    reply = cli(*name.split(), *words)
    assert (reply.exit, tree(cli.cwd)) == (0, {})
    assert reply.stdout.startswith(f"Usage: evalctl {name} ")


@pytest.mark.parametrize("name", VERB_NAMES)
def test_plain_words_are_read_as_typer_reads_them(name):
    verb = load_verb(name)
    switches = [flag for flag, param in flags_of(verb).items() if param.value is None]
    for words in ([], ["a"], switches * 2, ["", "--text", "b=c", "d e", "f"]):
        assert read_plain_words(verb, words) == read_words(verb, words)
    for word in ("-", "--", "--text=1", "-hh", "--exit-style"):
        assert read_plain_words(verb, ["a", word]) is None


def test_the_version_is_a_bare_number_and_does_nothing_after_a_verb(cli):
    assert cli("--version").stdout == cli("jobs", "list", "--version").envelope["tool_version"] + "\n"


def test_after_two_dashes_help_is_an_argument(cli):
    assert cli("status", "--", "--help").error["code"] == "E_RUN_NOT_FOUND"


def test_a_value_may_follow_an_equals_sign_and_the_last_repeat_wins(cli):
    set_up_shop(cli)
    assert cli(*NOOP, "--trials=5", "-k3", "--trials", "2").data["scores"]["k"] == 2


@pytest.mark.parametrize(
    "words",
    [
        ["--jobs"],
        ["--jobs", "0"],
        ["--jobs", "-1"],
        ["--jobs", "1.5"],
        ["--jobs", "٣"],
        ["--jobs", "9" * 5000],
        ["--jobs", "x", "--jobs", "2"],
        ["--run-id", "--json"],
        ["--run-id="],
        ["--run-id", "../up"],
        ["--run-id", "a/b"],
        ["--run-id", "x" * 300],
        ["--fail-on-fail=no"],
        ["--fail-under", "0.9"],
        ["--fail-under", "1"],
        ["--fail-under", "101"],
        ["--fail-under", "nan"],
        ["--fail-under", "-5"],
        ["--floor", "cancel"],
        ["--floor", "=90"],
        ["--max-cost", "inf"],
        ["--tag", " "],
        ["--exit-style", "loud"],
        ["surplus"],
    ],
    ids=lambda words: " ".join(words)[:30],
)
def test_a_bad_value_is_refused_and_nothing_is_written(cli, words):
    cli.write("shop/domain.yaml", SHOP)
    before, reply = tree(cli.cwd), cli(*NOOP, *words)
    assert (reply.exit, reply.error["code"], tree(cli.cwd)) == (1, "E_CASE_INVALID", before)
    assert reply.error["message"] in reply.stderr


@pytest.mark.parametrize("name", ["x" * 5000, "\udcff", "a\nb", "..", "/", "\x1b[2J"], ids=ascii)
@pytest.mark.parametrize("verb", [["validate"], ["report"], ["status"], ["jobs", "get"], ["run", "--resume"]])
def test_any_name_that_names_nothing_is_not_found(cli, verb, name):
    reply = cli(*verb, name)
    assert reply.error["code"] in ("E_SUITE_NOT_FOUND", "E_RUN_NOT_FOUND")
    assert "\x1b" not in reply.stderr


@pytest.mark.parametrize(
    ("typed", "code", "meant", "corrected"),
    [
        ("stauts first", "E_UNKNOWN_COMMAND", "status", "status first"),
        ("jobs lst --limit 1", "E_UNKNOWN_SUBCOMMAND", "list", "jobs list --limit 1"),
        ("schema reprot", "E_UNKNOWN_COMMAND", "report", "schema report"),
        ("plan shop --jbos 2", "E_UNKNOWN_FLAG", "--jobs", "plan shop --jobs 2"),
        ("plan shop --jbos=2", "E_UNKNOWN_FLAG", "--jobs", "plan shop --jobs=2"),
        ("validate shop --strcit", "E_UNKNOWN_FLAG", "--strict", "validate shop --strict"),
        ("lint shpo", "E_SUITE_NOT_FOUND", "shop", "lint shop"),
        ("lint freight", "E_SUITE_NOT_FOUND", "examples/freight", "lint examples/freight"),
        ("report frist", "E_RUN_NOT_FOUND", "first", "report first"),
        ("report first --format markdwn", "E_CASE_INVALID", "markdown", "report first --format markdown"),
        ("plan shop -t cancel-a,shiped", "E_CASE_INVALID", "shipped", "plan shop -t cancel-a,shipped"),
        (
            "plan shop --run-id cancl --tag cancl",
            "E_CASE_INVALID",
            "cancel",
            "plan shop --run-id cancl --tag cancel",
        ),
        ("plan shop --floor refusl=90", "E_CASE_INVALID", "refusal", "plan shop --floor refusal=90"),
        ("plan shop -a scripted:niave", "E_CASE_INVALID", "scripted:naive", "plan shop -a scripted:naive"),
        ("doctor --component runtme", "E_UNKNOWN_COMPONENT", "runtime", "doctor --component runtime"),
    ],
)
def test_a_typo_gets_a_corrected_command_that_runs(cli, shop, typed, code, meant, corrected):
    error = cli(*typed.split()).error
    assert (error["code"], error["did_you_mean"], error["corrected_command"]) == (
        code,
        meant,
        f"evalctl {corrected}",
    )
    assert meant in error["valid_values"]
    assert cli.paste(error["corrected_command"]).exit == 0


@pytest.mark.parametrize("words", [["--jbos"], ["--jbos", "--json"], ["--fail-on-fial=1"]])
def test_no_correction_is_offered_that_would_not_parse(cli, words):
    error = cli(*NOOP, *words).error
    assert "did_you_mean" in error
    assert "corrected_command" not in error


@pytest.mark.parametrize(
    "words",
    [
        ["--agent-header", "Authorization: Bearer marker", "--jbos", "2"],
        ["--agent-headr=X-Key:marker"],
        ["--agent", "http://me:marker@localhost/step", "--jbos", "2"],
        ["--agent-header", "Authorization:", "Bearer", "marker"],
    ],
)
def test_an_error_never_repeats_a_secret_from_the_command_line(cli, words):
    reply = cli("run", "examples/freight", *words)
    assert (reply.exit, "marker" in reply.stdout + reply.stderr) == (1, False)


def test_valid_values_are_cut_but_keep_the_suggestion(cli):
    for number in range(80):
        (cli.cwd / f"evals/runs/run-{number:02}/suite-snapshot").mkdir(parents=True)
    error = cli("status", "rnu-79").error
    assert (len(error["valid_values"]), error["valid_values_total"], error["valid_values"][-1]) == (
        50,
        80,
        "run-79",
    )


@pytest.mark.parametrize(
    ("words", "default", "grep"),
    [
        (NOOP, 0, 0),
        ((*NOOP, "--fail-on-fail"), 6, 1),
        (("run", "shop", "-a", "raises.py", "-u", "scripted", "--fail-on-fail"), 4, 2),
        (("run", "shop", "-a", "missing.py", "-u", "scripted"), 3, 2),
        ((*NOOP, "--run-id", "first"), 5, 2),
        (("lint", "unsolvable"), 6, 1),
        (("lint", "invalid"), 1, 1),
        (("validate", "invalid"), 1, 1),
        (("run", "invalid"), 1, 2),
        (("validate", "missing"), 1, 2),
        (("validate", "shop", "--bogus"), 1, 2),
        (("bogus",), 1, 2),
        ((), 0, 2),
    ],
)
def test_exit_styles(cli, shop, monkeypatch, words, default, grep):
    cli.write("raises.py", rash_agent("1 / 0"))
    cli.write("invalid/domain.yaml", "name: [")
    cli.write("unsolvable/domain.yaml", SHOP.replace("key: A1, fields", "key: B2, fields"))
    assert cli(*words).exit == default
    assert (cli(*words, "--exit-style", "grep").exit, cli("--exit-style=grep", *words).exit) == (grep, grep)
    monkeypatch.setenv("EVALCTL_EXIT_STYLE", "grep")
    assert cli(*words).exit == grep
