"""Notes on the two sides of a conversation, and what scorers printed, as reports list them."""

from evalctl.contract.words import clip, printable
from evalctl.runs.results import Results

SIDES = {"caller": "Caller notes", "agent": "Agent notes"}
SCORER_OUTPUT = "Scorer output"

_LINES, _LINE_LENGTH = 12, 160


def note_rows(results: Results, side: str) -> list[tuple[str, str, str]]:
    """Each note's case, its place in the case and its text. Those of failed trials come first."""
    noted = [
        (trial.outcome != "failed", case.id, f"trial {trial.trial}, turn {note.turn}", note.text)
        for case in results.cases
        for trial in case.trials
        for note in trial.notes
        if note.about == side
    ]
    return [row[1:] for row in sorted(noted, key=lambda row: row[0])]


def scorer_output(results: Results) -> list[tuple[str, str, list[str]]]:
    """A case, a scorer that failed it, and the last lines that it printed in the first such trial."""
    said: dict[tuple[str, str], str] = {}
    for case in results.cases:
        for note in (note for trial in case.trials for note in trial.notes if note.kind == "output"):
            said.setdefault((case.id, note.about), note.text)
    return [(case, scorer, _last_lines(text)) for (case, scorer), text in said.items()]


def _last_lines(text: str) -> list[str]:
    """Blank lines and rules say nothing."""
    lines = [line.rstrip() for line in text.splitlines() if line.strip(" -=_^~")][-_LINES:]
    return [clip(printable(line), _LINE_LENGTH) for line in lines]
