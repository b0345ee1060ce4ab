"""Writes an audit's suggestions into a domain, each as an item that awaits review."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import structs

from evalctl.contract.errors import EvalctlError
from evalctl.contract.words import first_few
from evalctl.domain.audit.examine import audit
from evalctl.domain.audit.suggestions.new_rules import advice_on
from evalctl.domain.load import Domain
from evalctl.drafting.edit import Draft, Trusted, YamlEntry, trusted
from evalctl.files.formats.yaml_reader import parse_yaml
from evalctl.suites.results.audit import AppliedFix, AuditResult, BlindSpot, Survivor

# The ids of the wrong agents that each suggestion catches, by its case and its text. A rule has no case.
_Suggestions = dict[tuple[str | None, str], list[str]]
_IDS_IN_A_NOTE = 3
_SHARED = (
    "--apply left this task as it is, since a YAML anchor or alias shares it with another. "
    "Paste its suggestions by hand, or write the shared value out in full."
)
_UNASKED = (
    "--apply wrote no `confirm` rule for {}, since one fails every agent that the policy lets act on a "
    "request alone. Paste the suggestion if the policy asks for a yes, or else accept the blind spot."
)


def apply_suggestions(directory: Path, ids: set[str]) -> tuple[AuditResult, list[AppliedFix]]:
    """The audit of the domain as it then stands, and what was written. All files change, or none.

    Rules come first, so that no task gets a check for what a rule now catches.
    """
    draft = Draft.open(directory)
    domain, found = _audit(draft, ids)
    if rules := list(_add_rules(draft, _suggestions(found))):
        domain, found = _audit(draft, ids)
    checks, left = _add_checks(draft, domain, _suggestions(found))
    if checks:
        domain, found = _audit(draft, ids)
    draft.commit()
    warnings = [domain.source.problem(("tasks", index, "expect"), _SHARED) for index in left]
    if tools := [rule["confirm"]["tool"] for rule, _ in _rules(_suggestions(found)) if "confirm" in rule]:
        warnings.append(domain.source.problem(("invariants",), _UNASKED.format(", ".join(tools))))
    return structs.replace(found, warnings=(*warnings, *found.warnings)), rules + checks


def _audit(draft: Draft, ids: set[str]) -> tuple[Domain, AuditResult]:
    domain = draft.load()
    domain.load_code()
    return domain, audit(domain, ids)


def _suggestions(found: AuditResult) -> _Suggestions:
    suggestions: _Suggestions = {(None, fix.suggestion): list(fix.catches) for fix in found.shared_fixes}
    for case in found.cases:
        passing: list[Survivor | BlindSpot] = [*case.survivors, *case.blind_spots]
        for wrong in passing:
            if wrong.suggestion is not None and (written := _read(wrong.suggestion)):
                owner = case.id if "expect" in written else None
                suggestions.setdefault((owner, wrong.suggestion), []).append(wrong.id)
    return suggestions


def _rules(suggestions: _Suggestions) -> Iterator[tuple[Any, str]]:
    """Each suggested invariant, with its text."""
    return ((_read(text)["invariants"][0], text) for case, text in suggestions if case is None)


def _add_rules(draft: Draft, suggestions: _Suggestions) -> Iterator[AppliedFix]:
    """A reference has no words, so nothing in a suite shows that its right agents keep a `confirm`."""
    for rule, text in _rules(suggestions):
        if "confirm" not in rule:
            caught = suggestions[None, text]
            notes = [_note(caught), *advice_on(rule)]
            draft.extend(("invariants",), [YamlEntry(rule | {"review": Trusted("pending")}, notes)])
            yield AppliedFix(f"invariant:{rule['id']}", draft.file_of("invariants"), text, tuple(caught))


def _add_checks(
    draft: Draft, domain: Domain, suggestions: _Suggestions
) -> tuple[list[AppliedFix], list[int]]:
    """What was written, and the positions of the tasks that cannot be changed alone."""
    applied, left = list[AppliedFix](), list[int]()
    for index, task in enumerate(domain.tasks):
        own = {text: caught for (case, text), caught in suggestions.items() if case == task.id}
        if not own:
            continue
        try:
            with draft.transaction():
                _add_to_task(draft, index, own)
        except EvalctlError:
            left.append(index)
        else:
            ref, file = f"task:{task.id}", draft.file_of("tasks")
            applied += (AppliedFix(ref, file, text, tuple(caught)) for text, caught in own.items())
    return applied, left


def _add_to_task(draft: Draft, index: int, suggestions: dict[str, list[str]]) -> None:
    expect, added = ("tasks", index, "expect"), set[tuple[str, str]]()
    for text, caught in suggestions.items():
        [(key, value)] = _read(text)["expect"].items()
        is_entries = isinstance(value, list) and key != "may_change"
        for item in value if is_entries else [value]:
            if (identity := (key, repr(item) if is_entries else "")) not in added:
                added.add(identity)
                entry = YamlEntry(item, [_note(caught)], None if is_entries else key)
                draft.extend((*expect, key) if is_entries else expect, [entry])
    draft.set(("tasks", index, "review"), Trusted("pending"))


def _note(ids: list[str]) -> str:
    return f"Added by audit, to catch {first_few(ids, _IDS_IN_A_NOTE)}."


def _read(suggestion: str) -> Any:
    """None for a suggestion that is only advice. The audit has graded this very text."""
    return trusted(parse_yaml(suggestion, "suggestion").value)
