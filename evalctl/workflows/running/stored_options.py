"""The options that a run stores, and what a resume takes from them. Both follow each option's `lifetime`."""

from typing import Any

import msgspec

from evalctl.contract.commands import flag_words
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.runs.directory import RunDir, corrupt
from evalctl.runs.record import RunRecord
from evalctl.suites.option import Option
from evalctl.suites.options import RunOptions, is_acknowledged, is_given, untrusted
from evalctl.workflows.kinds import RUN_OPTIONS
from evalctl.workflows.offers import FlagWords, baseline_word, number_word


def options_to_store(options: RunOptions) -> dict[str, Any]:
    """The `options` of run.json: those that last, and have no other place in it."""
    return {
        field: value
        for field, value in options.values().items()
        if RUN_OPTIONS[field].is_stored and not RUN_OPTIONS[field].stored_at
    }


def resumed_options(options: RunOptions, run: RunDir, *, will_run: bool) -> RunOptions:
    """Flags may be repeated on a resume, so that `--resume` can be added to the first command."""
    given, inherited = options.values(), {}
    for field, option in RUN_OPTIONS.items():
        if not option.is_stored:
            continue
        stored = _stored_value(option, run)
        if option.lifetime == "fixed":
            if field in given and not _agrees(option, given[field], stored):
                raise cannot_change(option.label, run.record)
            inherited[field] = stored
        elif field not in given and is_given(stored) and option.inherit_if(options):
            if option.needs_trust and will_run and not is_acknowledged(options.acknowledge):
                raise untrusted(option.label, str(stored))
            inherited[field] = stored
    return options.updated(**inherited)


def changed_flags(options: RunOptions, run: RunDir, wanted: RunRecord) -> list[FlagWords]:
    """The flags with which a resume differs from the stored run. `wanted` is the record that they make."""
    changes = [
        _words(option, value)
        for field, value in options.values().items()
        if (option := RUN_OPTIONS[field]).lifetime == "run" and value != _stored_value(option, run)
    ]
    if options.baseline is not None and wanted.baseline != run.record.baseline:
        changes.append(flag_words("--baseline", baseline_word(options, wanted)))
    return changes


def _words(option: Option, value: Any) -> FlagWords:
    if option.value is None:
        return (option.label,)
    return flag_words(option.label, number_word(value) if isinstance(value, float) else value)


def cannot_change(flag: str, stored: RunRecord) -> EvalctlError:
    hint = f"Leave {flag} out, or repeat the first command with --run-id {stored.run_id} instead."
    return bad_value(flag, "a resumed run keeps what it began with, and this differs.", hint)


def _stored_value(option: Option, run: RunDir) -> Any:
    value: Any = run.record
    for key in option.stored_at or ("options", option.field):
        value = value.get(key) if isinstance(value, dict) else getattr(value, key, None)
    if value is None or value is msgspec.UNSET:
        return option.default
    try:
        return msgspec.convert(list(value.items()) if isinstance(value, dict) else value, option.type)
    except msgspec.ValidationError as error:
        cause = f"its value of {option.label} is wrong ({error})"
        raise corrupt(run.record_file, cause, "Restore it, or start a new run.") from None


def _agrees(option: Option, given: Any, stored: Any) -> bool:
    return set(given) <= set(stored) if option.repeats else bool(given == stored)
