"""Every format gives the same result however it was saved, or names the cause."""

import codecs
import re
import shutil
from contextlib import chdir
from pathlib import Path
from unicodedata import normalize

import pytest

from evalctl.contract.errors import EvalctlError
from tests.files.formats import FILES, READERS, Refused, lay_out, reader_of
from tests.support import workspace

PROSE = (".md", ".txt")
# A program gets these as they are.
EXACT = ("work/cases.jsonl", "piped.jsonl", "baseline.json")


def spaced(name, text):
    return (f"{text}\n \n" if name.endswith(PROSE) else "\n" + text.replace("\n", "\n  \n")).encode()


FORMS = {
    "Notepad": lambda _, text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda _, text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian with CR": lambda _, text: codecs.BOM_UTF16_BE + text.replace("\n", "\r").encode("utf-16-be"),
    "blank lines": lambda name, text: text.encode() if name == "sop.md" else spaced(name, text),
    "decomposed": lambda name, text: (text if name in EXACT else normalize("NFD", text)).encode(),
    "semicolons, and joined files": lambda name, text: (
        text.replace(",", ";") if name.endswith(".csv") else re.sub(r"(?m)^(?=\{.)", "\ufeff", text)
    ).encode(),
}


def results(folder, form):
    with chdir(folder):
        lay_out()
        for name, text in FILES.items():
            Path(name).write_bytes(form(name, text))
        found = {}
        for name, read in READERS.items():
            if name == "baseline.json":
                Path(name).write_bytes(form(name, Path("idle/results.json").read_text("utf-8")))
            found[name] = read()
        return found


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return results(tmp_path_factory.mktemp("plain"), lambda _, text: text.encode())


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_hashes_and_results_do_not_depend_on_how_files_were_saved(tmp_path, plain, form):
    assert results(tmp_path, FORMS[form]) == plain
    assert plain["baseline.json"]["counts"]["same"] == 1
    assert [passes for *_, passes in plain["recorded.jsonl"][1] + plain["work/"][1]] == [2, 1, 0]


@pytest.mark.slow
def test_another_encoding_is_named_in_every_format(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        lay_out()
        Path(name).write_bytes(f"{text}é".encode("cp1252"))
        with pytest.raises((Refused, EvalctlError), match=r"is not UTF-8.*Windows-1252"):
            reader_of(name)()


def test_a_file_is_found_however_the_accents_of_its_name_are_stored(tmp_path, monkeypatch, plain):
    monkeypatch.chdir(tmp_path)
    lay_out()
    shutil.move("cafe/règles.md", normalize("NFD", "cafe/règles.md"))
    assert READERS["cafe/"]() == plain["cafe/"]


def test_a_workspace_suite_is_warned_of_decomposed_accents(cli):
    workspace.write_suite(cli, workspace.case("cafe\u0301", exact="cafe\u0301"), name="cafe\u0301")
    warnings = cli("validate", "s", "--json").envelope["warnings"]
    assert re.findall(r"(\w+): An accent", str([w["message"] for w in warnings])) == [
        "name",
        "task",
        "expect",
    ]
