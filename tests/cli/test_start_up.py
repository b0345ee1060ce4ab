import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalctl.cli import grammar
from evalctl.cli.parse import flags_of
from evalctl.cli.plain_words import read_plain_words
from evalctl.cli.registry import VERB_NAMES, load_verb
from tests.support.shop import set_up_shop

SLOW = "typer rich jinja2 ruamel httpx anthropic jsonschema filelock distributed asyncio subprocess"
LIST_MODULES = (
    "import io, sys; from evalctl.cli.dispatch import dispatch; "
    "print(dispatch(sys.argv[1:], io.StringIO()), *sys.modules)"
)


def test_cheap_verbs_import_nothing_slow(cli):
    cli(*set_up_shop(cli), "--run-id", "done")
    for words in ("capabilities --json", "schema", "status done --limit 1", "jobs list"):
        command = [sys.executable, "-c", LIST_MODULES, *words.split()]
        exit, *modules = subprocess.check_output(command, env={"PATH": ""}, text=True).split()
        assert (words, exit, set(modules) & set(SLOW.split())) == (words, "0", set())


@pytest.mark.parametrize("name", VERB_NAMES)
def test_a_plain_line_is_read_as_typer_reads_it(name):
    verb = load_verb(name)
    flags = flags_of(verb)
    plain = []

    @settings(derandomize=True, deadline=None, database=None, max_examples=15)
    @given(
        st.lists(st.sampled_from(list(flags)) | st.sampled_from(["a", "b c", "", "x=y", "--"]), max_size=6)
    )
    def check(words):
        if (read := read_plain_words(verb, flags, words)) is not None:
            plain.append(words)
            assert read == grammar.read_words(verb, words)

    check()
    assert any(plain)
