"""While the event loop waits for a pattern, other runners would overrun their time or block on a pipe."""

import threading

import pytest

from evalctl.files import regexes
from tests.support.cli import ACK
from tests.support.workspace import case, play, printing, statuses

TANGLED = "(a+)+"
ECHO = {"name": "tests", "argv": ["echo", "aa"]}
REDACTING = {"redact_patterns": [TANGLED]}
PASSED = {"ok": True, "score": 1, "findings": ["aa"]}


@pytest.mark.parametrize(
    ("expect", "scorer", "runner"),
    [
        ({"text_regex": [TANGLED]}, {"name": "regex"}, {}),
        ({"json_schema": {"pattern": TANGLED}}, {"name": "json-schema"}, {}),
        ({}, ECHO | {"output_regex": TANGLED}, {}),
        ({}, ECHO, REDACTING),
        ({}, printing(PASSED), REDACTING),
    ],
    ids=["text_regex", "json_schema", "output_regex", "redacted-tests", "redacted-verdict"],
)
def test_no_pattern_is_awaited_on_the_event_loop(cli, monkeypatch, expect, scorer, runner):
    def apply(*args, real=regexes._apply):
        threads.add(threading.current_thread().name)
        return real(*args)

    threads = set()
    monkeypatch.setattr(regexes, "_apply", apply)

    play(cli, case("""echo '"aa"'""", **expect), scorers=[scorer], runner=runner)
    cli("regrade", "r", ACK)

    assert statuses(cli) == {"a": "pass"}
    assert threads and not [name for name in threads if name.startswith("evalctl-")]
