import pytest

from evalctl.contract.errors import EvalctlError
from evalctl.files.formats.rows import parse_rows

ROWS = [{"id": "007", "name": "Ana, Inc", "rate": 19.9}, {"id": "12", "name": "Bo", "rate": -3}]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.csv", 'id,name,rate\n007,"Ana, Inc",19.90\n12,Bo,-3'),
        ("a.CSV", "id;name;rate\n007;Ana, Inc;19.9\n12;Bo;-3\n"),
        ("a.tsv", "id\tname\trate\n007\tAna, Inc\t19.9\n12\tBo\t-3\n"),
        ("a.csv", "sep=;\nid;name;rate\n007;Ana, Inc;19.9\n12;Bo;-3\n"),
        ("a.csv", '\n\nid , name, rate\n\n007, "Ana, Inc", 19.9 \n , ,\n12,Bo,-3\n\n'),
        ("a.csv", ',id,name,rate,,\n,007,"Ana, Inc",19.9,,\n,12,Bo,-3\n'),
        ("a.csv", '"id";"name";"rate"\n"007";"Ana, Inc";"19.9"\n"12";"Bo";"-3"\n'),
        ("a.json", '[{"id":"007","name":"Ana, Inc","rate":19.9},{"id":"12","name":"Bo","rate":-3}]'),
        ("a.jsonl", '{"id":"007","name":"Ana, Inc","rate":19.9}\n\n{"id":"12","name":"Bo","rate":-3}\n'),
    ],
)
def test_the_same_rows_are_read_however_they_were_saved(file, text):
    found = parse_rows(text, file)
    assert (found.rows, found.warnings) == (ROWS, ())


@pytest.mark.parametrize(
    ("cells", "values", "warned"),
    [
        (["1", "", "2.5"], [1, None, 2.5], False),
        (["00123", "5"], ["00123", "5"], False),
        (["4111111111111111"], ["4111111111111111"], False),
        (["true", ""], ["true", ""], False),
        (["555-0100", "2026-11-02"], ["555-0100", "2026-11-02"], False),
        (["02.11.2026"], ["02.11.2026"], False),
        (["1.800", "950"], [1.8, 950], True),
        (["1.800", "2.5"], [1.8, 2.5], False),
        (["19,90", "5"], ["19,90", "5"], True),
        (["$1,200.50"], ["$1,200.50"], True),
        (["1", "N/A"], ["1", "N/A"], True),
        (["\uff11\uff12", "5"], ["\uff11\uff12", "5"], True),
    ],
)
def test_a_column_is_numbers_only_if_all_of_it_plainly_is(cells, values, warned):
    found = parse_rows("id;v\n" + "".join(f"k;{cell}\n" for cell in cells), "a.csv")
    assert [row["v"] for row in found.rows] == values
    assert bool(found.warnings) is warned


def test_a_total_below_the_rows_is_warned_about():
    assert [warning.line for warning in parse_rows("id,n\na,1\nTotal,1\n", "a.csv").warnings] == [3]


def test_a_key_column_loses_no_digits():
    assert parse_rows("id\n1.10\n1.1\n", "a.csv", "id").rows == [{"id": "1.10"}, {"id": "1.1"}]


@pytest.mark.parametrize(
    "title",
    [
        "Carriers\n",
        "Carriers, by id and name\n\nExported 30/01/2026\n",
        "Carriers{0}{0}\n{0}{0}\n",
        '"Acme" carriers\n',
        '"Carriers\nid"{0}{0}\n',
        "sep={0}\nCarriers\n",
    ],
)
@pytest.mark.parametrize("separator", ",;\t|")
def test_the_header_is_the_first_line_that_names_the_key(title, separator):
    table = 'name{0}"id"{0}rate\nAna{0}a{0}5\n\nid{0}b{0}6\n'
    found = parse_rows((title + table).format(separator), "a.csv", "id")

    assert found.rows == [{"name": "Ana", "id": "a", "rate": 5}, {"name": "id", "id": "b", "rate": 6}]
    assert found.lines() == [title.count("\n") + 2, title.count("\n") + 4]


def test_a_title_is_passed_over_when_the_key_is_in_another_case():
    assert parse_rows("Carriers\nID,name\na,Ana\n", "a.csv", "id").rows == [{"ID": "a", "name": "Ana"}]
    assert parse_rows("ID\nid,name\na,Ana\n", "a.csv", "id").rows == [{"id": "a", "name": "Ana"}]


def test_a_header_whose_first_name_spans_lines_is_no_title():
    assert parse_rows('"full\nname",id\nAna,a\n', "a.csv", "id").rows == [{"full\nname": "Ana", "id": "a"}]


def test_the_rows_settle_which_separator_is_meant():
    assert parse_rows("id;last, first\n1;Bo\n", "a.csv").rows == [{"id": 1, "last, first": "Bo"}]


def test_a_single_column_under_an_empty_row_may_have_a_separator_in_its_name():
    assert parse_rows(",,\nin|out\n1\n", "a.csv").rows == [{"in|out": 1}]


def test_inch_marks_in_a_header_do_not_hide_its_separator():
    header = 'width ";height "\n'
    assert parse_rows(header + "3;4\n", "a.csv").rows == [{'width "': 3, 'height "': 4}]
    with pytest.raises(EvalctlError, match="is 1 here, and 2 in the header"):
        parse_rows(header + "3;4\n5\n", "a.csv")


def test_a_ragged_file_is_refused_and_not_split_inside_its_quotes():
    with pytest.raises(EvalctlError, match="is 2 here, and 3 in the header"):
        parse_rows('id;name;"rate, net"\n7;1,5\n', "a.csv")


def test_a_row_knows_its_line_after_a_cell_that_spans_lines():
    found = parse_rows('sep=,\nid,note\n1,"a\n""b"""\n2,c\n', "a.csv")
    assert (found.rows[0]["note"], found.lines()) == ('a\n"b"', [3, 5])


@pytest.mark.parametrize(
    ("file", "text", "line", "words"),
    [
        ("a.csv", "\n", None, "empty"),
        ("a.csv", "a,b;c\n1,2;3\n", 1, "commas or semicolons"),
        ("a.csv", "a,b\n1,2\n1,2,3\n", 3, "is 3 here, and 2 in the header"),
        ("a.csv", "a,b\n1\n", 2, "is 1 here, and 2 in the header"),
        ("a.csv", "Carriers,,\na,b,c\n", 1, "title"),
        ("a.csv", "Carriers\na;b\n1;2\n", 2, "title"),
        ("a.csv", "a,a\n1,2\n", 1, 'named "a"'),
        ("a.csv", 'a,b\n1,2\n3,"open\n4,5\n', 3, "Close each quoted cell"),
        ("a.json", "5", None, "list of rows"),
        ("a.json", "[{},\n5]", 2, "must be a JSON object"),
        ("a.json", '{"rows": [{}]}', 1, "maps each key to its row"),
        ("a.json", '{"a": 1}\n{"a": 2}\n', 2, ".jsonl"),
        ("a.jsonl", "{}\n[]\n", 2, "must be a JSON object"),
        ("a.jsonl", "[\n{}\n]", 1, "Name the file .json"),
        ("a.xlsx", "", None, "must end in"),
    ],
)
def test_a_file_that_cannot_be_read_for_sure_names_the_cause(file, text, line, words):
    with pytest.raises(EvalctlError) as raised:
        parse_rows(text, file)
    problem = raised.value.problems[0]
    assert (problem.file, problem.line) == (file, line)
    assert words in problem.message
