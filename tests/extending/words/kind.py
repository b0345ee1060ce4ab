"""The toy kind's options, definition, trial view, triage rule and leaderboard rules."""

from msgspec import structs

from evalctl.files.hashing import hash_value
from evalctl.files.store import read_json
from evalctl.runs.record import Participant
from evalctl.suites.definition import Definition, PreparedSuite
from evalctl.suites.kind import Kind
from evalctl.suites.leaderboard import LeaderboardRules
from evalctl.suites.option import OptionGroup, option
from evalctl.suites.results.diagnosis import Diagnosis
from evalctl.suites.results.lint import CaseLint, lint_result

from .suite import Toy

GUESSERS = {
    "counter": lambda attempt: len(attempt.case.id),
    "three": lambda attempt: 3,
    "zero": lambda attempt: 0,
    "flaky": lambda attempt: len(attempt.case.id) if attempt.number else "down",
}


class WordOptions(OptionGroup):
    guesser: str | None = option(
        "--guesser",
        value="NAME",
        choices=tuple(GUESSERS),
        help="Who guesses the length of each word.",
        in_models_file="The guesser.",
    )


class WordDefinition(Definition):
    kind, name, default_timeout, runs_code = "words", "words", 1, False

    def __init__(self, directory):
        self.directory = directory
        self.words = sorted(read_json(directory / "words.json", list[str]))
        self.cases, self.hash = Toy(self.words).cases, hash_value(self.words)

    def prepare(self, options, cases, timeout):
        guesser = options.group(WordOptions).guesser or "counter"

        async def answer(attempt):
            return GUESSERS[guesser](attempt)

        agent = Participant(spec=guesser, flags=(("--guesser", guesser),))
        return PreparedSuite(runnable=Toy(self.words, answer), participants={"agent": agent})

    def diagnoser(self, run):
        def diagnose(case, trial):
            is_low = guess_in(run.trial_folder(case.id, trial)) < len(case.id)
            way = "low" if is_low else "high"
            return Diagnosis(rule=f"too_{way}", owner="agent", cause=f"It guessed too {way}.", fix="Count.")

        return diagnose

    def lint(self, cases, jobs=None):
        return lint_result(
            [CaseLint(c.id, True, True, True, noop_passes=False, problems=()) for c in cases], ()
        )

    def regrader(self, then, stored):
        raise NotImplementedError

    def audit(self, cases, jobs=None):
        raise NotImplementedError


class WordLeaderboard(LeaderboardRules):
    agent_option, idle_agent = "guesser", "zero"


class WordKind(Kind):
    name, marker_files, options = "words", ("words.json",), WordOptions

    def open_suite(self, directory, *, is_snapshot):
        return WordDefinition(directory)

    def with_artifacts(self, view, folder):
        return structs.replace(view, output=f"guessed {guess_in(folder)}")

    def leaderboard_rules(self):
        return WordLeaderboard()


def guess_in(folder):
    return read_json(folder / "answer.json", dict)["answer"]


KIND = WordKind()
