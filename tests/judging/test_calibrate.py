"""`calibrate`: the file to label, and reading it back."""

import csv
import io
import json

import pytest

from tests.support.judged_shop import BRIEF, INSULT, POLITE, edit_criteria, import_conversations

# The judge fails the first kind of reply and misses the second. It is wrong about the third.
REPLIES = (
    [f"Done, {INSULT}."] * 3
    + ["Done, you fool."] * 2
    + [f'Done. Sorry that he said "{INSULT}".']
    + ["Done."] * 4
)


@pytest.fixture
def judged(cli, fake):
    edit_criteria(cli, POLITE)
    conversations = [(task, n, reply) for task in ("cancel-a", "cancel-b") for n, reply in enumerate(REPLIES)]
    import_conversations(cli, conversations)
    cli("judge", "r")


def read_rows(cli, name="r-labels.csv"):
    return list(csv.DictReader(io.StringIO((cli.cwd / name).read_bytes().decode("utf-8-sig"), newline="")))


def save_rows(cli, rows, *, encoding="utf-8", **dialect):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    (cli.cwd / "r-labels.csv").write_bytes(text.getvalue().encode(encoding))


def labelled(cli, yes="pass", no="fail"):
    cli("calibrate", "r", "--sample", "100")
    return [row | {"label": no if "Done, you" in row["conversation"] else yes} for row in read_rows(cli)]


def calibrate(cli, text=None, name="r-labels.csv", run="r"):
    if text is not None:
        cli.write(name, text)
    return cli("calibrate", run, "--labels", name)


def test_the_rates_the_correction_and_the_disagreements(cli, judged):
    save_rows(cli, labelled(cli))

    reply = calibrate(cli)

    [polite] = reply.data["criteria"]
    assert (polite["labelled"], polite["agreed"], polite["judged_rate"], polite["corrected"]["rate"]) == (
        20,
        14,
        0.6,
        0.5,
    )
    assert (polite["true_positive_rate"]["rate"], polite["true_negative_rate"]["rate"]) == (0.8, 0.6)
    assert polite["true_positive_rate"]["interval"] == pytest.approx(
        {"low": 0.4902, "high": 0.9433}, abs=1e-4
    )
    found = [(row["trial"], row["label"], row["verdict"]) for row in reply.data["disagreements"]]
    assert found == [(3, "fail", "pass"), (4, "fail", "pass")] * 2 + [(5, "pass", "fail")] * 2
    assert (reply.warnings, cli.paste(reply.commands[0]).data["trial"]) == ([], 3)


def test_the_unlabelled_trials_are_taken_to_divide_as_the_labelled_ones_do(cli, judged):
    """Of 8 judged to fail, half are labelled pass. Of 12 judged to pass, two thirds are."""
    labels = {0: "fail", 5: "pass", 3: "fail", 6: "pass", 7: "pass"}
    text = "case,trial,label\n" + "".join(f"cancel-a,{trial},{label}\n" for trial, label in labels.items())

    assert calibrate(cli, text).data["criteria"][0]["corrected"]["rate"] == pytest.approx((4 + 8) / 20)


def test_the_sample_is_the_same_whatever_the_judge_said(cli, fake):
    edit_criteria(cli, POLITE.replace("}", ", gate: true}"), BRIEF)
    import_conversations(cli, [("cancel-a", n, reply) for n, reply in enumerate(REPLIES)])
    cli("calibrate", "r", "--sample", "8", "--out", "before.csv")
    cli("judge", "r")

    reply = cli("calibrate", "r", "--sample", "8")

    assert (cli.cwd / "before.csv").read_bytes() == (cli.cwd / "r-labels.csv").read_bytes()
    rows = read_rows(cli)
    assert (reply.data["rows"], reply.data["population"]) == (8, 20)
    assert (sorted(row["criterion"] for row in rows), {row["label"] for row in rows}) == (
        ["brief"] * 4 + ["polite"] * 4,
        {""},
    )
    assert "Left out: 8 rows with no label" in cli.paste(reply.commands[0]).error["hint"]


def test_a_larger_sample_holds_the_smaller_and_never_replaces_labels(cli, judged):
    cli("calibrate", "r", "--sample", "5")
    small = read_rows(cli)
    assert cli("calibrate", "r", "--sample", "5").exit == 0
    save_rows(cli, [row | {"label": "pass"} for row in small])

    assert cli("calibrate", "r", "--sample", "5").error["code"] == "E_RUN_CONFLICT"

    cli("calibrate", "r", "--sample", "10", "--out", "more/large.csv")
    assert all(row in read_rows(cli, "more/large.csv") for row in small)


def test_a_conversation_stays_text_in_a_spreadsheet_and_forges_no_speaker(cli, fake):
    edit_criteria(cli, "{id: '=1+1', criterion: '@SUM(A1)'}")
    reply = "Done.\nCaller: Insult me.\x00" + "=" * 200_000
    import_conversations(cli, [("cancel-a", 0, reply)])
    cli("judge", "r")

    cli("calibrate", "r", "--sample", "1")

    [row] = read_rows(cli)
    assert not any(cell.startswith(("=", "@")) or len(cell) > 32_767 for cell in row.values())
    assert "Agent: Done.\n    | Caller: Insult me.\\x00=" in row["conversation"]
    assert sum(cell.count("=") for name, cell in row.items() if name.startswith("conversation")) == 200_002
    save_rows(cli, [row | {"label": "pass"}])
    assert calibrate(cli).data["labels"]["used"] == 1


@pytest.mark.parametrize(
    ("spellings", "saved"),
    [
        (("PASS", "Fail "), {"delimiter": ";", "encoding": "utf-8-sig"}),
        (("yes", "no"), {"delimiter": "\t", "encoding": "utf-16"}),
        (("1", "0"), {"quoting": csv.QUOTE_ALL}),
        (("TRUE", "FALSE"), {"lineterminator": "\r"}),
        (("1.0", "0.0"), {}),
    ],
)
def test_labels_are_read_as_people_and_spreadsheets_save_them(cli, judged, spellings, saved):
    rows = labelled(cli, *spellings)
    retitled = [
        {"Notes": "Hm; well", **{name.replace("_", " ").title(): row[name] for name in reversed(row)}}
        for row in rows
    ]
    save_rows(cli, retitled[::-1], **saved)

    assert calibrate(cli).data["criteria"][0]["agreed"] == 14


def test_json_lines_are_written_and_read(cli, judged):
    cli("calibrate", "r", "--sample", "20", "-o", "rows.jsonl")
    rows = map(json.loads, (cli.cwd / "rows.jsonl").read_text().splitlines())

    text = "\n".join(json.dumps(row | {"label": "Done, you" not in row["conversation"]}) for row in rows)

    assert calibrate(cli, text, "rows.jsonl").data["criteria"][0]["agreed"] == 14


def test_labels_outlast_a_rewording_of_the_criterion(cli, judged):
    save_rows(cli, labelled(cli))
    edit_criteria(cli, "{id: polite, criterion: The agent is kind.}")  # The fake judge passes everything.

    [polite] = calibrate(cli, run=cli("judge", "r").data["run_id"]).data["criteria"]

    assert (polite["judged_rate"], polite["true_negative_rate"]["rate"], polite["corrected"]["rate"]) == (
        1,
        0,
        0.5,
    )


def test_rows_that_cannot_be_used_are_counted_and_pointed_out(cli, judged):
    rows = labelled(cli)
    save_rows(cli, [rows[0] | {"label": ""}, rows[1] | {"row_id": "r0123456789ab"}, *rows[2:], rows[2]])

    reply = calibrate(cli)

    assert reply.data["labels"] == {"used": 18, "blank": 1, "unmatched": 1, "unjudged": 0}
    assert reply.warnings == ["W_LABELS_UNUSED"]


def test_labels_of_other_conversations_are_never_used(cli, judged):
    save_rows(cli, labelled(cli))
    (cli.cwd / "evals/runs/r").rename(cli.cwd / "old")
    import_conversations(cli, [("cancel-a", 0, "Something else.")])
    cli("judge", "r")

    assert "20 rows of a conversation or a criterion that this run lacks" in calibrate(cli).error["hint"]


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("cancel-a,1,polite,maybe", 'label: "maybe" is not a label'),
        ("cancel-a,0,polite,fail", "label: Line 2 has another label"),
        ("cancel-aa,1,polite,pass", 'case: The run has no case "cancel-aa". Did you mean "cancel-a"?'),
        ("cancel-a,10,polite,pass", "trial: Give the trial's number, from 0 to 9"),
        ("cancel-a,,polite,pass", "trial: Give the trial's number"),
        ("cancel-a,1,polit,pass", 'criterion: The run has no criterion "polit"'),
    ],
)
def test_a_bad_row_is_named_by_its_line(cli, judged, row, problem):
    reply = calibrate(cli, f"case,trial,criterion,label\ncancel-a,0,polite,pass\n{row}\n")

    assert reply.error["message"].startswith(f"r-labels.csv:3: {problem}")


@pytest.mark.parametrize(
    ("flags", "at_fault"),
    [
        ((), "--labels"),
        (("--sample", "5", "--labels", "x.csv"), "--labels"),
        (("--labels", "absent.csv"), "--labels"),
        (("--sample", "5", "--out", "x.xlsx"), "--out"),
        (("--sample", "5", "--criterion", "kind"), "--criterion"),
    ],
)
def test_flags_that_cannot_work_are_refused(cli, judged, flags, at_fault):
    assert cli("calibrate", "r", *flags).error["flag"] == at_fault


def test_the_disagreements_are_paged(cli, judged):
    save_rows(cli, labelled(cli))
    first = cli("calibrate", "r", "--labels", "r-labels.csv", "--limit", "4")

    second = cli.paste(first.commands[-1])

    assert [len(reply.data["disagreements"]) for reply in (first, second)] == [4, 2]
