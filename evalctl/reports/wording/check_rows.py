"""What a trial was held to, as one list: its checks, and what its case expects that was never checked."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from evalctl.reports.wording.trial_words import finding
from evalctl.scores.trial import SHORTFALL, Check
from evalctl.suites.results.trial_view import TrialFacts


class CheckRow(Struct, frozen=True, kw_only=True):
    """One thing that was expected. `ok` is None where there is no verdict."""

    words: str
    ok: bool | None
    soft: bool = False
    details: tuple[str, ...] = ()
    findings: tuple[str, ...] = ()


def check_rows(trial: TrialFacts) -> list[CheckRow]:
    """What failed the trial comes first. The rules that it kept are left to `kept_rules`."""
    details = {(each.scorer, each.check): each.details for each in trial.expected}
    shortfalls = {note.about: [note.text] for note in trial.notes if note.kind == SHORTFALL}
    checks = sorted(trial.checks, key=lambda check: (check.ok, not check.fails))
    rows = [
        CheckRow(
            words=check.title,
            ok=None if check.error else check.ok,
            soft=not check.required,
            details=details.get((check.scorer, check.name), ()),
            findings=(*_findings(check), *shortfalls.get(check.name, ())),
        )
        for check in checks
        if not _is_kept_rule(check)
    ]
    graded = {(check.scorer, check.name) for check in checks}
    ungraded = (each for each in trial.expected if (each.scorer, each.check) not in graded)
    return rows + [CheckRow(words=each.words, ok=None, details=each.details) for each in ungraded]


def kept_rules(trial: TrialFacts) -> list[str]:
    """These stand apart, since a long policy would bury what failed."""
    return [check.title for check in trial.checks if _is_kept_rule(check)]


def _findings(check: Check) -> Iterator[str]:
    """An agent that repeats a mistake gets the same sentence each time."""
    for sentence, times in Counter(map(finding, check.findings)).items():
        yield sentence if times == 1 else f"{sentence} ({times} times)"


def _is_kept_rule(check: Check) -> bool:
    return check.ok and check.scorer == "invariant"
