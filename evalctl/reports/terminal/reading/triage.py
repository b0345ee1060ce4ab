"""A run's causes of failure, in a terminal."""

from msgspec import structs

from evalctl.contract.commands import Command
from evalctl.contract.words import count
from evalctl.payloads.reading.triage import CauseGroup, Evidence, TriageData
from evalctl.reports.terminal.screen import BAD, DOUBT, QUIET, STRONG, Cell, Screen, mark


def show_triage(screen: Screen, data: TriageData) -> None:
    screen.line((data.suite, STRONG), (f" · run {data.run_id}", QUIET))
    screen.line()
    if not data.group_count:
        screen.line(mark(True), f" Every trial passed, of {data.trials:,}.")
        return
    skipped = f" and {data.skipped_trials:,} had no grade" if data.skipped_trials else ""
    outcome = f"Of {count(data.trials, 'trial')}, {data.failed_trials:,} failed{skipped}"
    screen.line((f"{outcome}, from {count(data.group_count, 'cause')}.", STRONG))
    rows: list[tuple[Cell, ...]] = []
    for owner, share in structs.asdict(data.owners).items():
        if share.trials:
            guessed = f"{share.guessed:,} by a first guess" if share.guessed else ""
            rows.append((owner, count(share.trials, "trial"), (guessed, QUIET)))
    screen.table(rows, right=[1])
    for group in data.groups:
        _show_group(screen, group)


def _show_group(screen: Screen, group: CauseGroup) -> None:
    evidence, rest = group.evidence, group.case_count - len(group.cases)
    screen.line()
    screen.line(
        (f"{group.trials:,}× {group.owner}", f"{STRONG} {BAD if group.certain else DOUBT}"),
        (f"  {group.cause}", STRONG),
    )
    place = f"{evidence.case}, trial {evidence.trial}"
    rows: list[tuple[str, Cell]] = [
        ("cases", ", ".join(group.cases) + (f" and {rest:,} more" if rest else "")),
        ("seen in", place if evidence.event is None else f"{place}, event {evidence.event}"),
        *(("", text) for text in _evidence_lines(evidence) if text),
        *([("a guess", (group.doubt, DOUBT))] if group.doubt else []),
    ]
    screen.table(((name, QUIET), cell) for name, cell in rows)
    screen.command(Command(evidence.command, "Read that trial."))
    screen.command(group.confirm)


def _evidence_lines(evidence: Evidence) -> tuple[str, ...]:
    """Many a finding begins by spelling out the call."""
    tool, bracket, _ = evidence.quote.partition("(")
    repeats_call = bracket and evidence.why.startswith(f"{tool}(")
    return (evidence.why,) if repeats_call else (evidence.quote, evidence.why)
