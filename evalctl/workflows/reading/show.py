"""`show`: one trial, with one of its lists paged and the others cut short."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, structs

from evalctl.contract.commands import Command
from evalctl.contract.paging import Page, Paging
from evalctl.contract.words import clip
from evalctl.payloads.reading.trial import NumberedLine, ShowData, ShowTotals
from evalctl.reports.wording.trial_words import lines_of, patch_lines, show_command
from evalctl.runs.directory import RunDir
from evalctl.runs.markers import marked_outcome
from evalctl.suites.results.trial_view import TrialFacts, TrialView
from evalctl.workflows.kinds import kind_named
from evalctl.workflows.reading.explaining import ExplainedRun
from evalctl.workflows.reading.trial_view import trial_folder

_SIDE_LIST_LENGTH, _SIDE_LINE_LENGTH = 20, 2000


class ShownTrial(Struct, frozen=True):
    """One trial as `show` answers it, with the commands that read the lists that were cut short."""

    data: ShowData
    page: Page[Any]
    commands: Sequence[Command]


def show_trial(
    run: RunDir,
    case: str,
    trial: int | None,
    listed: str | None,
    paging: Paging,
    explained: ExplainedRun | None = None,
) -> ShownTrial:
    """Whoever shows many trials of a run gives `explained`, so that its snapshot is read only once."""
    view = (explained or ExplainedRun(run)).trial(
        case, _first_unpassed(run, case) if trial is None else trial
    )
    lists = _lists(view)
    listed = listed or kind_named(run.record.suite.kind).main_list(view)
    # A cursor is an event's index, a line's number or the position of a change or a call.
    first = 0 if listed == "events" else 1
    page = paging.page(range(len(lists[listed])), lambda place: str(place + first))
    shown: dict[str, Any] = {
        name: tuple(map(_short, items[:_SIDE_LIST_LENGTH])) for name, items in lists.items()
    }
    shown[listed] = tuple(lists[listed][place] for place in page.items)
    cut = [name for name in lists if name != listed and shown[name] != lists[name]]
    changes = shown.pop("changes")
    data = ShowData(
        **{name: getattr(view, name) for name in TrialFacts.__struct_fields__ if name != "status"},
        status=view.status if view.state == "finished" else "pending",
        run_id=run.record.run_id,
        k=run.record.trials,
        description=next(each.description for each in run.record.cases if each.id == case),
        listed=listed,
        totals=ShowTotals(**{name: len(items) for name, items in lists.items()}),
        changes=changes if view.changes else (),
        changed_paths=() if view.changes else changes,
        **shown,
    )
    offers = [
        Command(
            show_command(run.reference, case, view.trial, "--list", name, "--json"), f"Read all of {name}."
        )
        for name in cut
    ]
    return ShownTrial(data, page, offers)


def _first_unpassed(run: RunDir, case: str) -> int:
    outcomes = (marked_outcome(trial_folder(run, case, trial)) for trial in range(run.record.trials))
    return next((trial for trial, outcome in enumerate(outcomes) if outcome in ("failed", "skipped")), 0)


def _lists(view: TrialView) -> dict[str, tuple[Any, ...]]:
    texts = {"output": view.output, "stderr": view.stderr, "task": view.task}
    return {
        "events": view.events,
        "patch": tuple(
            NumberedLine(n, text, kind) for n, (kind, text) in enumerate(patch_lines(view.patch), 1)
        ),
        **{
            name: tuple(NumberedLine(*line) for line in enumerate(lines_of(text), 1))
            for name, text in texts.items()
        },
        "changes": view.changes or view.changed_paths,
        "calls": view.calls,
    }


def _short(item: Any) -> Any:
    return (
        structs.replace(item, text=clip(item.text, _SIDE_LINE_LENGTH))
        if isinstance(item, NumberedLine)
        else item
    )
