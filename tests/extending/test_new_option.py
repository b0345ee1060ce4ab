"""An option of `run` is one declaration and its use. All else is derived."""

import os
import subprocess
import sys

import pytest

from tests.support.cluster import Cluster

DECLARATION = """
    guess: int | None = option("--guess", value="N", parse=whole_number, help="Guess this of every word.")
"""
USE = """            if options.guess and GUESSERS[guesser](attempt) != "down":
                return options.guess
"""


@pytest.fixture(autouse=True)
def guess_option(source, words):
    source.insert("suites/options.py", after='which trials are attempted."""\n', text=DECLARATION)
    source.insert("words/kind.py", after="async def answer(attempt):\n", text=USE)


def guesses(cli):
    files = sorted(cli.cwd.glob("evals/runs/r/cases/*/**/answer.json"))
    return [cli.read_json(file)["answer"] for file in files if "attempts" not in file.parts]


def test_it_is_a_flag_with_help_and_a_check(cli, words):
    refused = cli.process("run", words, "--guess", "many").error

    assert refused["message"].startswith('--guess: "many" is not a whole number')
    assert "Guess this of every word." in cli.process("run", "--help").stdout


def test_it_is_a_keyword_of_the_api(cli, words):
    subprocess.run(
        [sys.executable, "-c", "import evalctl; evalctl.run('animals', run_id='r', guess=7)"], check=True
    )

    assert guesses(cli) == [7, 7, 7]


def test_it_reaches_a_resume(cli, words):
    first = cli.process("run", words, "--guesser", "flaky", "--guess", "7", "--run-id", "r")
    assert (first.data["outcome"], guesses(cli)) == ("incomplete", ["down"] * 3)

    resumed = cli.process("run", "--resume", "r")

    assert (resumed.data["outcome"], guesses(cli)) == ("complete", [7, 7, 7])


@pytest.mark.cluster
def test_it_reaches_a_dask_worker_on_this_machine(cli, words):
    cli.process("run", words, "--guess", "7", "--run-id", "r", "--queue", "dask", "--jobs", "1")

    assert guesses(cli) == [7, 7, 7]


@pytest.mark.cluster
def test_it_reaches_a_dask_worker_on_another_machine(cli, words, source, tmp_path_factory):
    with Cluster(tmp_path_factory) as cluster:
        cluster.add("far", PYTHONPATH=os.pathsep.join([str(source.root), cluster.python_path]))
        cli.process("run", words, "--guess", "7", "--run-id", "r", *cluster.flags)

    assert guesses(cli) == [7, 7, 7]
