"""Explains the trials of a domain's run by the tasks in its snapshot."""

from msgspec import structs

from evalctl.conversation.explaining.call_pairs import CallPairing
from evalctl.conversation.explaining.check_words import check_words, expected_of
from evalctl.conversation.explaining.setting import setting_of
from evalctl.domain.load import load_domain
from evalctl.domain.spec.tasks import Expect, Task, User
from evalctl.domain.task_index import TASK_INDEX, TaskIndex
from evalctl.domain.world.clock import parse_time
from evalctl.domain.world.templates import Scope
from evalctl.files.store import read_if_intact
from evalctl.runs.directory import RunDir
from evalctl.scores.check_words import CheckWords
from evalctl.suites.results.trial_view import Explainer, TrialView

# A trace has no task, so only the domain's own rules and criteria apply to it.
_NO_TASK = Task("", User(""), Expect())


class DomainExplainer(Explainer):
    """Reads a run's tasks one at a time. The snapshot of an earlier release has no index, and is loaded."""

    def __init__(self, run: RunDir) -> None:
        index = read_if_intact(run.snapshot / TASK_INDEX, TaskIndex)
        self._index = index or TaskIndex.of(load_domain(run.snapshot, is_snapshot=True).spec)
        self._spec, self._has_tasks = self._index.spec, not run.record.traces
        self._pairing = CallPairing(self._spec)

    def check_words(self, case: str, now: str | None = None) -> CheckWords:
        task = self._task(case)
        return check_words(self._spec, task, self._scope(task, now))

    def with_case(self, view: TrialView) -> TrialView:
        if (task := self._task(view.case)) is _NO_TASK:
            return view
        scope = self._scope(task, view.now)
        is_comparable = task.reference is not None and view.ended_by is not None
        return structs.replace(
            view,
            wanted=scope.text(task.user.instructions).strip(),
            setting=tuple(setting_of(task, scope)),
            expected=tuple(expected_of(self._spec, task, scope)),
            calls=tuple(self._pairing.pairs(task, view.events, scope)) if is_comparable else (),
        )

    def _task(self, case: str) -> Task:
        return (self._index.task(case) if self._has_tasks else None) or _NO_TASK

    def _scope(self, task: Task, now: str | None) -> Scope:
        """Under `clock: now`, only a trial's transcript knows the time. Without it, dates stay as written."""
        return Scope(parse_time(now or task.clock or self._spec.clock or ""))
