"""`report --brief`: a run in under 10 KB, whatever it holds.

Every list but one has a fixed length and every text a fixed size, counted in bytes of JSON. The failures
then take the room that is left.
"""

from collections.abc import Sequence
from itertools import accumulate

from msgspec import Struct, structs

from evalctl.contract.commands import Command, command_line
from evalctl.contract.errors import Notice
from evalctl.contract.paging import Page, Paging
from evalctl.contract.words import printable
from evalctl.files.hashing import canonical_json, short_hash
from evalctl.payloads.reading.brief import BriefBaseline, BriefFailure, BriefMode, BriefReport, Cut
from evalctl.reports.wording.trial_words import show_command
from evalctl.runs.directory import RunDir
from evalctl.runs.results import Results
from evalctl.scores.aggregation import ErrorGroup, FailureMode
from evalctl.scores.cases import CaseResult
from evalctl.scores.projection import ranked_failures
from evalctl.workflows.reading.report import result_notices

MAX_BYTES = 10_000
FAILURES_ON_A_PAGE = 10

_GATES, _MODES, _ERRORS, _WARNINGS = 5, 3, 2, 5
_ID_BYTES, _LABEL_BYTES, _TEXT_BYTES, _COMMAND_BYTES = 210, 80, 200, 420
# For the envelope's own keys, its `meta` with two cursors, and the cursor and rationale of the next page.
_ENVELOPE_BYTES = 600 + 3 * _ID_BYTES


class Brief(Struct, frozen=True):
    """A brief report, with the rest of its envelope."""

    data: BriefReport
    page: Page[CaseResult]
    notices: Sequence[Notice]
    commands: Sequence[Command]


class _Shortener:
    """Cuts texts to a size, and counts those that it cut."""

    def __init__(self) -> None:
        self.count = 0

    def text(self, text: str, size: int = _TEXT_BYTES) -> str:
        line = printable(" ".join(text.split()))
        return line if _size(line) <= size else self._cut(line, "…", size)

    def id(self, id: str, size: int = _ID_BYTES) -> str:
        """The hash keeps apart two long ids that begin alike, so each is still a cursor."""
        return id if _size(printable(id)) <= size else self._cut(printable(id), f"…{short_hash(id)}", size)

    def _cut(self, text: str, ending: str, size: int) -> str:
        self.count += 1
        room = size - _size(ending)
        return text[: sum(used <= room for used in accumulate(_size(c) - 2 for c in text[:size]))] + ending


def brief_report(
    results: Results, cases: Sequence[CaseResult], run: RunDir | None, paging: Paging, this_command: str
) -> Brief:
    """The failures among `cases` are listed. `this_command` takes room too, as it fetches the next page."""
    since = results.baseline
    regressed = {case.id for case in since.cases if case.regressed} if since else set()
    failures = sorted(ranked_failures(cases), key=lambda case: (not case.critical, case.id not in regressed))
    limit = paging.limit or FAILURES_ON_A_PAGE

    def page_of(length: int) -> Page[CaseResult]:
        page = Paging(length, paging.cursor).page(failures, lambda case: _Shortener().id(case.id))
        pagination = structs.replace(page.pagination, limit=limit)
        return structs.replace(page, pagination=pagination, stated=pagination.has_more or paging.is_given)

    short, asked = _Shortener(), page_of(limit).items
    data, notices = _summary(results, len(failures), short)
    commands = _offers(run, asked[0]) if run and asked else []
    room = MAX_BYTES - _ENVELOPE_BYTES - _size([data, notices, commands, this_command])
    sizes = accumulate(_size(_failure(case, False, _Shortener())) + 1 for case in asked)
    page = page_of(max(1, sum(size <= room for size in sizes)))
    rows = tuple(_failure(case, case.id in regressed, short) for case in page.items)
    data = structs.replace(data, failures=rows, cut=structs.replace(data.cut, texts=short.count))
    return Brief(data, page, notices, commands)


def _summary(results: Results, failure_count: int, short: _Shortener) -> tuple[BriefReport, list[Notice]]:
    """All but the failures. The warnings on the whole run come before those that its trials stored."""
    scores, since, every = results.scores, results.baseline, result_notices(results)
    stored = len(results.warnings)
    warnings = [*every[stored:], *every[:stored]][:_WARNINGS]
    gates = sorted(results.gates, key=lambda gate: (gate.ok, gate.undecided))[:_GATES]
    modes, errors = results.failure_modes[:_MODES], results.trial_errors[:_ERRORS]
    data = BriefReport(
        run_id=short.id(results.run_id),
        suite_name=short.id(results.suite.name, _LABEL_BYTES),
        outcome=results.outcome,
        incomplete_reason=results.incomplete_reason,
        partial=results.is_partial,
        provisional=results.provisional,
        case_count=len(results.cases),
        k=scores.k,
        pass_hat_1=scores.pass_hat.get("1"),
        pass_hat_k=scores.pass_hat.get(str(scores.k)),
        verdicts=scores.verdicts,
        skipped_trials=scores.skipped_trials,
        cost_usd=results.usage.cost_usd,
        gates=tuple(
            structs.replace(gate, name=short.id(gate.name, _LABEL_BYTES), detail=short.text(gate.detail))
            for gate in gates
        ),
        baseline=None
        if since is None
        else BriefBaseline(run_id=short.id(since.run_id), counts=since.counts, p_value=since.p_value),
        failure_modes=tuple(_mode(mode.id, mode, short) for mode in modes),
        trial_errors=tuple(_mode(group.code, group, short) for group in errors),
        failure_count=failure_count,
        failures=(),
        cut=Cut(
            gates=len(results.gates) - len(gates),
            failure_modes=len(results.failure_modes) - len(modes),
            trial_errors=len(results.trial_errors) - len(errors),
            warnings=len(every) - len(warnings),
            texts=0,
        ),
    )
    return data, [Notice(short.id(each.code, _LABEL_BYTES), short.text(each.message)) for each in warnings]


def _mode(id: str, group: FailureMode | ErrorGroup, short: _Shortener) -> BriefMode:
    return BriefMode(
        id=short.id(id, _LABEL_BYTES),
        words=short.text(group.words) if isinstance(group, FailureMode) else "",
        trials=group.trials,
        case_count=group.case_count,
        why=short.text(group.example.why),
    )


def _failure(case: CaseResult, regressed: bool, short: _Shortener) -> BriefFailure:
    return BriefFailure(
        id=short.id(case.id),
        status=case.status,
        critical=case.critical,
        regressed=regressed,
        passes=case.passes,
        graded=case.graded,
        trial=_first_unpassed(case),
        why=short.text(case.why),
    )


def _first_unpassed(case: CaseResult) -> int:
    return next((each.trial for each in case.trials if each.outcome != "passed"), 0)


def _offers(run: RunDir, first: CaseResult) -> list[Command]:
    """A command cannot be cut short, so one that is too long is left out."""
    show = show_command(run.reference, first.id, _first_unpassed(first), "--json")
    offers = [
        Command(
            command_line("triage", run.reference, "--limit", 5, "--json"), "Group the failures by cause."
        ),
        Command(show, "Read the first failure of this page."),
    ]
    return [offer for offer in offers if _size(offer) <= _COMMAND_BYTES]


def _size(value: object) -> int:
    return len(canonical_json(value))
