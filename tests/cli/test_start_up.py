import os
import random
import subprocess
import sys

import pytest

from evalctl.cli import grammar
from evalctl.cli.parse import flags_of
from evalctl.cli.plain_words import read_plain_words
from evalctl.cli.registry import VERB_NAMES, load_verb
from tests.support.shop import set_up_shop

SLOW = """
typer rich jinja2 ruamel httpx anthropic boto3 pydantic jsonschema filelock distributed asyncio subprocess
"""
LIST_MODULES = (
    "import io, sys; from evalctl.cli.dispatch import dispatch; "
    "print(dispatch(sys.argv[1:], io.StringIO()), *sys.modules)"
)


def test_cheap_verbs_import_nothing_slow(cli):
    cli(*set_up_shop(cli), "--run-id", "done")
    for words in ("capabilities --json", "schema", "status done --limit 1", "jobs list", "report done"):
        command = [sys.executable, "-c", LIST_MODULES, *words.split()]
        exit, *modules = subprocess.check_output(command, env=os.environ | {"PATH": ""}, text=True).split()
        assert (words, exit, set(modules) & set(SLOW.split())) == (words, "0", set())


@pytest.mark.parametrize("name", VERB_NAMES)
def test_a_plain_line_is_read_as_typer_reads_it(name):
    verb = load_verb(name)
    flags = flags_of(verb)
    chance, others = random.Random(name), ["a", "b c", "", "x=y", "-", "--", "--json=1", "-k3"]
    lines = [
        [chance.choice(chance.choice([list(flags), others[:4], others])) for _ in range(n % 6)]
        for n in range(40)
    ]
    plain = [(words, read) for words in lines if (read := read_plain_words(verb, flags, words))]
    assert len(plain) > 10
    for words, read in plain:
        assert read == grammar.read_words(verb, words), words
