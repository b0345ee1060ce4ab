"""A finished run as one page."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from markupsafe import Markup

from evalctl.contract.commands import command_line
from evalctl.payloads.reading.trial import RuleCoverage
from evalctl.reports.html.baseline import BaselineTrials
from evalctl.reports.html.charts import ReliabilityChart, verdict_segments
from evalctl.reports.html.page import redacting, render_page
from evalctl.reports.html.trial_choice import TrialReader, embed_trials
from evalctl.reports.wording import judge_words, probe_words, run_words
from evalctl.reports.wording.run_words import SIDES, note_rows
from evalctl.reports.wording.trial_words import show_command
from evalctl.runs.results import Results
from evalctl.scores.cases import CaseResult
from evalctl.scores.comparison import CaseChange
from evalctl.suites.results.probe import ProbeResult

MOST_CASES = 2000
_MOST_TAGS = 200
_FLAGS = ("not-passed", "failed", "flaky", "skipped", "passed", "critical", "broken", "flagged")
_ABSOLUTE_PATH = re.compile(r"(?<![^\s='\"])/[^\s'\"]+")
# As in a runner's `--api-key VALUE` or `TOKEN=VALUE`, which a suite need not have asked to redact.
_SECRET_ARGUMENT = re.compile(r"(?i)(?:key|token|secret|password|bearer)[= ]['\"]?([\w+][\w+/.=~-]{11,})")


class _CaseEntry:
    """One case in the page's list. `pieces` are its trials by number, and None on a page that has no trials.

    `flags` are what the list can be filtered by, and `read_more` shows a trial that was left out.
    """

    def __init__(
        self, run: str, case: CaseResult, change: CaseChange | None, pieces: dict[int, Markup] | None
    ) -> None:
        self.case, self.change = case, change.change if change else None
        traits = {
            case.verdict: True,
            "not-passed": case.status != "pass",
            "critical": case.critical,
            "broken": change is not None and change.regressed,
            "flagged": bool(case.flagged),
        }
        self.flags = [flag for flag, holds in traits.items() if holds]
        self.trials = [piece for _, piece in sorted((pieces or {}).items())]
        missing = [] if pieces is None else [trial for trial in case.trials if trial.trial not in pieces]
        worst = min(missing, key=lambda trial: trial.outcome == "passed", default=None)
        self.read_more = None if worst is None else show_command(run, case.id, worst.trial)


def render_report(
    results: Results,
    read: TrialReader | None,
    rules: Sequence[RuleCoverage],
    private: Iterable[Path] = (),
    probe: ProbeResult | None = None,
    baseline: BaselineTrials | None = None,
) -> str:
    """Without `read`, the page has no trials. `private` are more folders whose names it must not give.

    A case that passes less often than it did is shown beside one of its passes in `baseline`.
    """
    changes = {case.id: case for case in results.baseline.cases} if results.baseline else {}
    ranked = _ranked(results, changes)
    listed, run = ranked[:MOST_CASES], results.run_id
    specs = _setup_text(results)
    baselines = {id: baseline for id, change in changes.items() if baseline and change.dropped}
    folders: list[str | Path] = [
        *private,
        *_folders_in(specs),
        *([baseline.folder] if baseline and baseline.folder else []),
    ]
    with redacting(folders, _SECRET_ARGUMENT.findall(specs)):
        pieces = embed_trials(run, listed, read, baselines) if read else None
        entries = [
            _CaseEntry(run, c, changes.get(c.id), None if pieces is None else pieces[c.id]) for c in listed
        ]
        flagged = Counter(flag for entry in entries for flag in entry.flags)
        tags = sorted({tag for case in listed for tag in case.tags})[:_MOST_TAGS]
        return render_page(
            "report.html",
            results=results,
            headline=run_words.headline_parts(results),
            shares=list(verdict_segments(results.scores.verdicts)),
            chart=ReliabilityChart(results.scores)
            if results.scores.k > 1 and not results.stopped_early
            else None,
            critical=[case for case in ranked if case.critical],
            rules=rules,
            probe=probe,
            probe_words=probe_words,
            descriptions={rule.id: rule.description for rule in rules},
            skip_causes=run_words.skip_causes(results),
            judged=judge_words.scores_to_show(results),
            notes={side: rows for side in SIDES if (rows := note_rows(results, side))},
            unpassed=[entry for entry in entries if entry.case.status != "pass"],
            passed=[entry for entry in entries if entry.case.status == "pass"],
            listed={case.id for case in listed},
            flags={flag: flagged[flag] for flag in _FLAGS if flagged[flag]},
            tags={tag: number for number, tag in enumerate(tags)},
            has_trials=read is not None,
            trials_shown=sum(len(entry.trials) for entry in entries),
            trial_count=len(ranked) * results.scores.k,
            unlisted_failures=sum(case.status != "pass" for case in ranked[MOST_CASES:]),
            any_trial=command_line("show", run, "CASE", "--trial", "N"),
            all_cases=command_line("report", run, "--format", "json"),
        )


def _ranked(results: Results, changes: dict[str, CaseChange]) -> list[CaseResult]:
    """Critical cases, then regressions, then the worst. On a huge run, no pass takes a failure's place."""
    cases = sorted(
        run_words.worst_first(results.cases),
        key=lambda case: (not case.critical, not (case.id in changes and changes[case.id].regressed)),
    )
    return cases if len(cases) <= MOST_CASES else sorted(cases, key=lambda case: case.status == "pass")


def _setup_text(results: Results) -> str:
    """How the suite, the agent and the runner were named, perhaps on another machine."""
    specs = [results.suite.source, *(who.spec for who in results.participants.values())]
    specs += [each.before for each in results.baseline.differences] if results.baseline else []
    return " ".join(specs)


def _folders_in(specs: str) -> Iterator[str]:
    for path in _ABSOLUTE_PATH.findall(specs):
        if not path.startswith(("/bin/", "/usr/", "/dev/")):
            yield str(PurePosixPath(path).parent)
