"""A kind of suite is one folder and one line of the registry, and the verbs then work for it."""


def test_its_suite_is_run_shown_and_triaged(cli, words):
    run = cli.process("run", words, "--guesser", "three", "--run-id", "r", "--fail-on-fail")
    shown = cli.process("show", "r", "horse").data
    groups = cli.process("triage", "r").data["groups"]

    assert run.exit == 6
    assert run.data["run"]["status_counts"] == {"pass": 1, "fail": 2, "error": 0}
    assert (shown["outcome"], [line["text"] for line in shown["output"]]) == ("failed", ["guessed 3"])
    assert {group["id"]: group["cases"] for group in groups} == {
        "agent/too_high": ["ox"],
        "agent/too_low": ["horse"],
    }
    assert groups[0]["confirm"]["command"] == "evalctl run animals --tasks ox -k 1 --guesser three --json"


def test_its_suite_is_linted(cli, words):
    linted = cli.process("lint", words).data

    assert [case["id"] for case in linted["cases"]] == ["cat", "horse", "ox"]


def test_its_agents_are_ranked(cli, words):
    cli.write(
        "models.yaml", "models:\n- {label: Three, guesser: three}\n- {label: Counter, guesser: counter}\n"
    )

    rows = cli.process("leaderboard", words, "--models", "models.yaml", "-k", "2").data["rows"]

    assert [(row["rank"], row["label"], row["scores"]["failed_trials"]) for row in rows] == [
        (1, "Counter", 0),
        (2, "Three", 4),
        (None, "do nothing", 6),
    ]


def test_its_options_and_those_of_other_kinds_are_kept_apart(cli, words):
    ours = cli.process("run", "examples/freight", "--guesser", "three").error
    theirs = cli.process("run", words, "--agent", "noop").error

    assert ours["message"] == "--guesser: this is for words suites, and this is a domain suite."
    assert theirs["message"] == "--agent: this is for domain suites, and this is a words suite."
