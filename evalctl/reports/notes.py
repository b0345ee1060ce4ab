"""Notes on the two sides of a conversation, as reports list them."""

from evalctl.runs.results import Results

SIDES = {"caller": "Caller notes", "agent": "Agent notes"}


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
