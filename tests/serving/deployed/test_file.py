"""The faults of an agent file, and its schema."""

import json
import os
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from evalctl.files.formats.yaml_reader import parse_yaml
from tests.conversation.runs import ONLY_A, said
from tests.serving.deployed.services import FILE, described, started

SCHEMA = Path(__file__).parents[3] / "schemas/files/agent.yaml.schema.json"
SERVICE = "url: http://127.0.0.1:9\nheaders: {X-Shop: $world_url}\n"


@pytest.mark.parametrize(
    ("file", "line", "path", "words"),
    [
        ("", 1, "", "An agent file is a map"),
        ("name: shop\npolicy: Be good.\ntools: []\n", 1, "", "This looks like a domain"),
        (FILE.replace("reply:", "replay:"), 6, "replay", 'Did you mean "reply"?'),
        (FILE.replace("chat\n", "opneai\n", 1), 1, "protocol", 'Did you mean "openai"?'),
        (FILE.replace("$session", "$sesion"), 5, "request.conversation_id", 'Did you mean "session"?'),
        (FILE.replace("$message", "hello"), 5, "request", "would never hear the caller"),
        (FILE.replace("$message", "'{{message}}'"), 5, "request", "Put $message or $messages"),
        (FILE.replace("$world_url", "$session"), 3, "env.SHOP_URL", "has no value yet"),
        (FILE.replace("$world_url", "$SHOP_URL"), 3, "env.SHOP_URL", "${env:NAME}"),
        (FILE.replace('"${port}"', "${port}"), 2, "", "in quotes"),
        (FILE.replace(', "${port}"', ""), 2, "start", "never told its port"),
        (FILE.replace(":${port}/", ":8000/"), 4, "url", "told to listen on $port"),
        (FILE.replace("http://", ""), 4, "url", "This is not a URL"),
        (FILE.replace("127.0.0.1", "${session}.test"), 4, "url", "the same in every trial"),
        (FILE.replace("answer.text", "answer..text"), 6, "reply", "This is a path"),
        (FILE.replace("reply: answer.text", ""), 1, "", 'needs "reply"'),
        (
            FILE.replace('[python, app.py, "${port}"]', "cd bot && python app.py $port"),
            2,
            "start",
            "No shell",
        ),
        (FILE.replace('[python, app.py, "${port}"]', "PORT=$port python app.py"), 2, "start", "under `env`"),
        (FILE.replace('[python, app.py, "${port}"]', "python 'app.py $port"), 2, "start", "No closing"),
        (FILE.replace('[python, app.py, "${port}"]', "[]"), 2, "start", "must not be empty"),
        (FILE.replace("$session", "x") + "session: id", 7, "session", "never be sent back"),
        (FILE + "headers: {Authorization: Bearer env:TOKEN}", 7, "headers.Authorization", "${env:TOKEN}"),
        (FILE + "headers: {Content-Length: 3}", 7, "headers.Content-Length", "Leave it out"),
        (FILE + "headers: {X-Shop: café}", 7, "headers.X-Shop", "printable ASCII"),
        (FILE + "open: {path: threads}", 7, "open.path", "Start it with one slash"),
        (FILE + "ready: //other.test/", 7, "ready", "Start it with one slash"),
        (FILE + "files: [/etc/hosts]", 7, "files[0]", "from the folder"),
        (SERVICE + "protocol: openai\nreply: text", 4, "reply", "Remove this"),
        (SERVICE + "protocol: a2a\nrequest: [1]", 4, "request", "must be a map"),
        (SERVICE + "protocol: a2a\nenv: {A: b}", 4, "env", "Add `start`"),
        (SERVICE.replace(":9", ":${port}") + "protocol: a2a", 1, "url", "Add `start`"),
    ],
)
def test_a_fault_is_named_by_its_line(cli, file, line, path, words):
    error = cli(*described(cli, file)).error
    (problem,) = error["problems"]
    assert (error["code"], problem["file"]) == ("E_SCHEMA_VIOLATION", "bot/agent.yaml")
    assert (problem["line"], problem["path"]) == (line, path)
    assert words in problem["message"]


@pytest.mark.parametrize(
    "line",
    [
        "headers: 'Authorization: Bearer dummy-secret'",
        "headers: ['Authorization: Bearer dummy-secret']",
        "headers: {'Authorization: Bearer dummy-secret'}",
        "headers: {Authorization:Bearer dummy-secret}",
        "headers: {Authorization: pa$dummy_secret}",
        "headers: {Authorization: 'Bearer dummy-secret}",
        "ready: http://me:dummy-secret@host/",
    ],
)
def test_no_fault_quotes_a_credential(cli, line):
    reply = cli(*described(cli, FILE + line))
    assert reply.error["code"] == "E_SCHEMA_VIOLATION"
    assert "dummy" not in reply.stdout + reply.stderr


def test_a_missing_file_is_met_with_its_neighbour(cli):
    words = [word.replace("agent.yaml", "agnet.yaml") for word in described(cli, FILE)]
    assert 'Did you mean "agent.yaml"?' in cli(*words).error["message"]


def test_words_and_variables_reach_the_process_as_they_were_written(cli, monkeypatch):
    monkeypatch.setenv("REGION", "$port")
    file = FILE.replace('"${port}"]', "$port, 1.10, 007, true, $$5, 'a b']")
    file = file.replace("env: {", "env: {V: 3.10, WHERE: 'in ${env:REGION}', ")
    cli(
        *started(
            cli,
            *ONLY_A,
            file=file,
            before="return str([*sys.argv[2:], os.environ['V'], os.environ['WHERE']])",
        )
    )
    assert said(cli) == [str(["1.10", "007", "true", "$5", "a b", "3.10", "in $port"])]


def test_a_variable_reaches_the_process_in_a_locale_that_cannot_spell_it(cli):
    file = FILE.replace("env: {", "env: {SHOP: café, ")
    plain = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    cli.process(*started(cli, *ONLY_A, file=file, before="return os.environb[b'SHOP'].decode()"), env=plain)
    assert said(cli) == ["café"]


def test_the_schema_accepts_a_file_and_refuses_an_unknown_key():
    editor = Draft202012Validator(json.loads(SCHEMA.read_text()))
    written = parse_yaml(FILE, "agent.yaml").value
    assert editor.is_valid(written)
    assert not editor.is_valid(written | {"replay": "text"})
