"""What it takes to add a scorer, and to start a trial's programs in another way."""

from evalctl.workspace.runners.process import LocalLauncher
from evalctl.workspace.scorers import SCORERS
from evalctl.workspace.scorers.program import ProgramScorer
from evalctl.workspace.scorers.protocol import pass_unless
from tests.support.cli import ACK
from tests.support.workspace import case, failure, play, printing, statuses


class SilenceScorer(ProgramScorer):
    name = "silence"
    default_timeout = 30
    explaining_streams = ("stdout",)

    def verdict_of(self, entry, context, program):
        return pass_unless({"why": line} for line in program.stdout.text.splitlines())


def test_a_scorer_that_runs_a_program_is_one_class(cli, monkeypatch):
    monkeypatch.setitem(SCORERS, "silence", SilenceScorer())
    scorer = {"name": "silence", "argv": ["grep", "TODO", "notes.txt"]}

    play(cli, case(id="clean"), case("echo TODO > notes.txt", "messy"), scorers=[scorer])

    assert statuses(cli) == {"clean": "pass", "messy": "fail"}
    assert failure(cli)["scores"][0]["findings"] == [{"why": "TODO"}]


def test_the_launcher_starts_every_program_of_a_run_a_regrade_and_a_lint(cli, monkeypatch):
    def launch(self, request, real=LocalLauncher.launch):
        started.append(request.argv[0])
        return real(self, request)

    started = []
    monkeypatch.setattr(LocalLauncher, "launch", launch)
    scorers = [printing({"ok": True, "score": 1, "findings": []}), {"name": "tests", "argv": ["true"]}]

    play(cli, case(), scorers=scorers)
    cli("regrade", "r", ACK)
    cli("lint", "s", ACK)

    assert started == ["sh", *["true", "/bin/sh"] * 3]
