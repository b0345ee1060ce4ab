"""What `show` and the reports read of a domain's stored run. No suite is loaded, and no code runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from evalctl.contract.errors import EvalctlError
from evalctl.conversation.trials.transcript import TRANSCRIPT, Transcript
from evalctl.domain.events import CallerMessage, Event
from evalctl.domain.load import DOMAIN_FILES
from evalctl.files.formats.yaml_reader import parse_yaml
from evalctl.files.suite_files import SuiteFiles
from evalctl.scores.trial import Check
from evalctl.scores.usage import total_usage
from evalctl.suites.results.trial_view import DeclaredRule, EventRow, Finding, TrialView, read_artifact


def with_conversation(view: TrialView, folder: Path) -> TrialView:
    transcript = read_artifact(folder / TRANSCRIPT, Transcript)
    if transcript is None:
        return view
    flagged = [each.as_check() for each in view.judgments if each.verdict == "fail" and not each.gate]
    return structs.replace(
        view,
        events=tuple(_event_rows(transcript.events, [*view.checks, *flagged])),
        now=transcript.now,
        changes=transcript.changes,
        ended_by=transcript.ended_by,
        usage=total_usage(transcript.usage),
    )


def _event_rows(events: Sequence[Event], checks: Sequence[Check]) -> Iterator[EventRow]:
    found = defaultdict(list)
    for check in checks:
        for each in check.findings:
            found[each.get("event")].append(
                Finding(
                    check=check.name,
                    scorer=check.scorer,
                    required=check.required,
                    why=each["why"],
                    words=check.words,
                    quote=each.get("quote"),
                )
            )
    turn = 0
    for index, event in enumerate(events):
        turn += isinstance(event, CallerMessage)
        fields = structs.asdict(event)
        fields.pop("latency_ms", None)
        fields["type"] = event.__struct_config__.tag
        yield EventRow(index=index, turn=turn, findings=tuple(found[index]), **fields)


def declared_invariants(snapshot: Path) -> list[DeclaredRule]:
    """Reads the invariants alone: loading the whole domain would validate every task again."""
    files = SuiteFiles(snapshot, is_snapshot=True)

    def read(name: str) -> Any:
        return parse_yaml(files.read_text(name), files.name(name)).value

    for name in DOMAIN_FILES:
        with suppress(EvalctlError, msgspec.ValidationError):
            listed = msgspec.convert(read(name), dict[str, Any]).get("invariants")
            return msgspec.convert(
                (read(listed) if isinstance(listed, str) else listed) or [], list[DeclaredRule]
            )
    return []
