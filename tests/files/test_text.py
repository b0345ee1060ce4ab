import pytest

from evalctl.contract.errors import EvalctlError
from evalctl.files.formats.rows import parse_rows
from evalctl.files.suite_files import SuiteFiles
from evalctl.files.text import decode, encode_like


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("a\nÁ".encode("cp1252"), 2, "0xC1 is not UTF-8"),
        (b"PK\x03\x04\x14\0\0\0", None, "is binary"),
        ("a\nb".encode("utf-16")[:-1], 2, "damaged"),
    ],
)
def test_another_encoding_is_named(content, line, words):
    with pytest.raises(EvalctlError, match=words) as raised:
        decode(content, "f")
    assert raised.value.problems[0].line == line


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_file_is_written_in_the_encoding_that_it_was_read_in(encoding, mark):
    content = f"{mark}café\r\n".encode(encoding)
    assert decode(content, "f") == "café\n"
    assert encode_like(content, "thé") == f"{mark}thé".encode(encoding)


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("r.csv", "said;more\ne\u0301\u037e\ufa19;\n", "\u00e9\u037e\ufa19"),
        ("r.json", '[{"said": "\\n\u0303 \\u001e\u0301 \\\\n\u0303"}]', "\n\u0303 \x1e\u0301 \\\u00f1"),
    ],
)
def test_composing_accents_changes_no_other_character_and_no_syntax(file, text, said):
    assert [row["said"] for row in parse_rows(text, file).rows] == [said]


@pytest.fixture
def files(tmp_path, monkeypatch):
    suite = tmp_path / "project" / "suite"
    suite.mkdir(parents=True)
    monkeypatch.chdir(suite.parent)
    (tmp_path / "outside.md").write_text("outside")
    (suite / "link.md").symlink_to(tmp_path / "outside.md")
    return SuiteFiles(suite)


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        ("../../outside.md", "leads outside"),
        ("link.md", "leads outside"),
        ("/absolute.md", "must be relative"),
        ("a\0.md", "must be relative"),
        ("gone.md", "suite/gone.md: There is no such file"),
        (".", "directory"),
        ("x" * 5000, "cannot be read"),
        ("\ud83d.md", "not a file name"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_path_that_a_suite_cannot_use_is_refused(files, reference, words):
    with pytest.raises(EvalctlError, match=words):
        files.read_text(reference)


def test_a_snapshot_holds_the_bytes_that_were_read(files, tmp_path):
    above = files.directory.parent / "above.md"
    above.write_text("first")
    files.read_text("./../above.md")
    above.write_text("second")
    files.snapshot(tmp_path / "copy")
    assert SuiteFiles(tmp_path / "copy", is_snapshot=True).read_text("../above.md") == "first"
