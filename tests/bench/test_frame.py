"""The benchmark cannot report a figure that was not earned. Nothing here is timed."""

import sys

import httpx
import pytest

from tests.bench.frame import AtLeast, AtMost, Figure
from tests.bench.measure import WorkNotDone, run
from tests.bench.refund.mock import serving
from tests.bench.table import table


@pytest.mark.parametrize(
    ("figure", "cells"),
    [
        (Figure("w", "ms", 2, AtLeast(6), "peer", 12, inverse=True), "6.00× less | at least 6× | yes"),
        (Figure("w", "ms", 2, AtLeast(6), "peer", 11, inverse=True), "5.50× less | at least 6× | NO"),
        (Figure("w", "ms", 3, AtMost(1.4), "peer", 2), "1.50× | at most 1.4× | NO"),
        (Figure("w", "ms", -1, AtMost(1.4), "peer", 2), "-0.50× | at most 1.4× | NO"),
        (Figure("w", "MB", 150, AtMost(200)), "150 MB |  |  | at most 200 MB | yes"),
    ],
)
def test_a_figure_is_held_to_its_target(figure, cells):
    assert table([figure], judged=True, markdown=True).endswith(f"| {cells} |")


@pytest.mark.parametrize("command", [("false",), ("./absent",)])
def test_a_command_that_fails_gives_no_figure(tmp_path, command):
    with pytest.raises(WorkNotDone):
        run(*command, cwd=tmp_path)


def test_peak_memory_is_a_childs_and_not_the_benchmarks(tmp_path):
    child = run("sh", "-c", '"$0" -S -c "b\'x\' * int(5e7)"; true', sys.executable, cwd=tmp_path)
    assert run("true", cwd=tmp_path).peak_mb < 25 < 50 < child.peak_mb


def test_a_conversation_with_a_missing_or_stray_call_is_work_undone():
    with serving() as mock:
        with pytest.raises(WorkNotDone, match=r"found \{\}"):
            mock.expect_conversations("a side", 1)
        httpx.get(f"{mock.origin}/tokenizer", trust_env=False, verify=False)
        with pytest.raises(WorkNotDone, match="GET /tokenizer"):
            mock.expect_conversations("a side", 1)
