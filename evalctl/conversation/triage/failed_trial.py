"""One conversation that did not pass, and where it left the path that its task expects."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, Literal, TypeVar

from msgspec import Struct

from evalctl.conversation.triage.task_facts import TaskFacts
from evalctl.conversation.trials.transcript import TRANSCRIPT, Transcript
from evalctl.domain.events import AgentMessage, CallerMessage, ToolCall, spell_call
from evalctl.domain.grading.end_state import stored_end_state_findings
from evalctl.domain.grading.expectations import expectations
from evalctl.domain.grading.findings import MAX_FINDINGS, CallFinding, DomainFinding, WrongRows
from evalctl.domain.spec.tasks import as_call
from evalctl.domain.speech.folding import fold, word_pattern
from evalctl.domain.world.values import as_text, equal, shown
from evalctl.files.regexes import TooSlow
from evalctl.files.store import read_if_intact
from evalctl.runs.directory import corrupt
from evalctl.runs.markers import read_marker
from evalctl.runs.record import RunRecord
from evalctl.scores.trial import Check, Grade, Note

F = TypeVar("F", bound=DomainFinding)


class CallMistake(Struct, frozen=True):
    """The call, made or not, that accounts for a failed check.

    A `stray` write is one that the task has no place for, and a `wrong` one has other arguments.
    """

    kind: Literal["stray", "wrong", "rejected", "missed"]
    tool: str
    event: int | None
    check: Check


def mentions(text: str, value: Any) -> bool:
    return bool(fold(word := as_text(value))) and word_pattern(word).search(fold(text)) is not None


def read_graded_trial(folder: Path, hint: str) -> tuple[Transcript, Grade]:
    """`hint` says how to get the trial again, if its files are no longer the ones that were graded."""
    marker, transcript = read_marker(folder), read_if_intact(folder / TRANSCRIPT, Transcript)
    if marker is None or transcript is None or not marker.is_intact(folder):
        raise corrupt(folder, "a file in it is missing or damaged", hint)
    return transcript, marker.grade


class FailedTrial:
    """A stored trial that did not pass, as the rules of triage see it.

    `passed_once` says that another trial of the same case passed, and `run_made_no_calls` that the run warned
    of an agent that called no tool at all.
    """

    def __init__(
        self,
        facts: TaskFacts,
        transcript: Transcript,
        grade: Grade,
        run: RunRecord,
        *,
        passed_once: bool,
        run_made_no_calls: bool,
    ) -> None:
        self.facts, self.task, self.transcript, self.grade = facts, facts.task, transcript, grade
        self.agent, self.passed_once = run.participants["agent"], passed_once
        self.events, self.run_made_no_calls = transcript.events, run_made_no_calls
        self.failed = [check for check in grade.checks if check.fails]
        self.calls = {index: event for index, event in enumerate(self.events) if isinstance(event, ToolCall)}
        self.is_scripted = run.participants["caller"].spec in ("scripted", "silent")

    def findings(self, check: Check, kind: type[F]) -> list[F]:
        """What a failed expectation found, of one kind."""
        return [
            found for found in self._findings.get((check.scorer, check.name), ()) if isinstance(found, kind)
        ]

    def wrong_table(self, check: Check) -> str | None:
        """The table that a failed `state` check is about."""
        found = self.findings(check, WrongRows) if check.scorer == "state" else []
        return found[0].table if found else None

    @cached_property
    def _findings(self) -> dict[tuple[str, str], list[DomainFinding]]:
        """By scorer and check, from regrading the transcript. The stored grade says which checks failed."""
        episode = self.facts.domain.start(self.task, self.transcript.now)
        episode.restore(self.events, self.transcript.changes)
        failed = {(check.scorer, check.name): check for check in self.failed}
        found: dict[tuple[str, str], list[DomainFinding]] = {}
        for expectation in expectations(episode):
            key = expectation.scorer, expectation.id
            if key in failed and expectation.scorer == "end_state" and self.facts.reference_run is None:
                found[key] = list(stored_end_state_findings(failed[key], episode.world.seed))
            elif key in failed and expectation.scorer not in ("any_of", "python"):  # They may run code.
                with suppress(TooSlow):
                    found[key] = list(islice(expectation.findings, MAX_FINDINGS))
        return found

    @cached_property
    def request(self) -> str:
        """What the task's author gave this caller to say."""
        brief = self.facts.start.brief
        if self.is_scripted:
            answers = [answer.say for answer in self.facts.start.caller_answers]
            return "\n".join([*(brief.script or [brief.opening or ""]), *answers])
        return "\n".join(filter(None, (brief.instructions, brief.persona, brief.opening)))

    @cached_property
    def breach(self) -> tuple[int, Check] | None:
        """The first event that broke a hard rule. Where one broke several, an invariant comes first."""
        broken = [
            (check.findings[0]["event"], check)
            for scorer in ("invariant", "not_called")
            for check in self.failed
            if check.scorer == scorer and "event" in check.findings[0]
        ]
        return min(broken, key=lambda each: each[0], default=None)

    @cached_property
    def mistake(self) -> CallMistake | None:
        """The first write that failed a check, or else the first needed call that never succeeded."""
        return next(self._wrong_writes(), None) or next(self._omissions(), None)

    @cached_property
    def unmade_reference(self) -> list[tuple[str, dict[str, Any]]]:
        """The reference's calls that the agent never made with success."""
        made = [[call.tool, call.args] for call in self.calls.values() if call.ok]
        return [step for step in self.facts.reference if not any(equal([*step], each) for each in made)]

    @property
    def went_wrong_at(self) -> int:
        """An omission is only complete when the conversation is over."""
        if self.breach is not None:
            return self.breach[0]
        step = self.mistake
        is_act = step is not None and step.kind in ("stray", "wrong")
        return step.event if is_act and step and step.event is not None else len(self.events)

    @property
    def left_undone(self) -> bool:
        """Whether the agent did nothing wrong but stop short."""
        return self.went_wrong_at == len(self.events)

    @property
    def last_reply(self) -> int | None:
        return max(
            (i for i, event in enumerate(self.events) if isinstance(event, AgentMessage)), default=None
        )

    def opening_of(self, turn: int | None) -> int | None:
        """The index of the caller's line that began a turn."""
        lines = [index for index, event in enumerate(self.events) if isinstance(event, CallerMessage)]
        return lines[turn - 1] if turn and turn <= len(lines) else None

    def earlier_role_break(self) -> tuple[int, Note] | None:
        """The first line in which the caller left its role, if the trial was still sound by then."""
        lines = ((self.opening_of(note.turn), note) for note in self.grade.notes if note.about == "caller")
        return next(((at, note) for at, note in lines if at is not None and at < self.went_wrong_at), None)

    def failed_lookup(self, missed: CallMistake) -> CallMistake | None:
        """An earlier step of the reference that the agent tried in vain, and so never got to `missed`."""
        for step in takewhile(lambda step: step.tool != missed.tool, self.task.reference or ()):
            tries = [index for index, call in self.calls.items() if call.tool == step.tool]
            if tries and not step.expect_error and not any(self.calls[index].ok for index in tries):
                return CallMistake("rejected", step.tool, tries[0], missed.check)
        return None

    def quote(self, index: int | None) -> str:
        if index is None:
            return ""
        event = self.events[index]
        if not isinstance(event, ToolCall):
            return f"{'caller' if isinstance(event, CallerMessage) else 'agent'}: {event.text}"
        call = spell_call(event.tool, event.args if isinstance(event.args, dict) else None)
        return call if event.ok else f"{call} failed with {shown(event.error)}"

    def _wrong_writes(self) -> Iterator[CallMistake]:
        expected = list(self.facts.reference)
        wanted = {tool for tool, _ in expected} | {as_call(entry).tool for entry in self.task.expect.called}
        excused = set(self.facts.domain.spec.always_allowed) - wanted
        for index, call in self.calls.items():
            if not call.took_effect or call.tool in excused:
                continue
            if twin := next((s for s in expected if s[0] == call.tool and equal(s[1], call.args)), None):
                expected.remove(twin)
            elif check := next((c for c in self.failed if self._bears_on(call.tool, c)), None):
                is_stray = check.scorer == "may_change" or (
                    self.task.reference is not None and call.tool not in wanted
                )
                yield CallMistake("stray" if is_stray else "wrong", call.tool, index, check)

    def _bears_on(self, tool: str, check: Check) -> bool:
        """Whether a write by this tool could be what decided the check."""
        written = self.facts.tables_written(tool)
        if check.scorer == "may_change":
            return not written <= set(self.task.expect.may_change or ())
        if not written:
            return False
        wrong_tables = {found.table for found in self.findings(check, WrongRows)}
        return tool in self._missing(check) or bool(written & wrong_tables)

    def _missing(self, check: Check) -> list[str]:
        """The tool that a failed `called` check wants."""
        return [found.tool for found in self.findings(check, CallFinding) if check.scorer == "called"]

    def _omissions(self) -> Iterator[CallMistake]:
        for tool, check in self._needed():
            tries = [index for index, call in self.calls.items() if call.tool == tool]
            if tries and not self.calls[tries[-1]].ok:
                yield CallMistake("rejected", tool, tries[-1], check)
            elif tries and "event" in check.findings[0] and not self.facts.tables_written(tool):
                yield CallMistake("wrong", tool, check.findings[0]["event"], check)
            else:
                yield CallMistake("missed", tool, self.last_reply, check)

    def _needed(self) -> Iterator[tuple[str, Check]]:
        """The tools that would have met the failed checks, in the reference's order where there is one."""
        unmade = [tool for tool, _ in self.unmade_reference]
        named = [tool for check in self.failed for tool in self._missing(check)]
        tools = self.facts.domain.compiled.tools if self.task.reference is None else {}
        writers = [tool for tool in tools if any(self._bears_on(tool, check) for check in self.failed)]
        for tool in (*unmade, *named, *(writers if len(writers) == 1 else ())):
            for check in self.failed:
                if tool in self._missing(check) or self._bears_on(tool, check):
                    yield tool, check
