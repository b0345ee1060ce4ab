"""From the keywords of `evalctl.run` to its options, as strictly as the command line reads its flags."""

import os
import shlex
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import structs

from evalctl.contract.errors import bad_value
from evalctl.runs.directory import RunDir
from evalctl.runs.names import is_safe_id, safe_id
from evalctl.runs.results import Results, baseline_snapshot
from evalctl.scores.comparison import Baseline
from evalctl.suites.numbers import amount, percentage, whole_number
from evalctl.suites.options import MAX_JOBS, MAX_TRIALS, RunOptions

Queue = Literal["local", "dask", "spoolctl"]

_TYPES = {field.name: field.type for field in structs.fields(RunOptions)} | {"queue": Queue}


def read_keywords(keywords: Mapping[str, Any]) -> RunOptions:
    """None stands for a flag that was not given."""
    values = {}
    for keyword, given in keywords.items():
        if given is not None:
            field = "trials" if keyword == "k" else keyword
            values[field] = _value(keyword, given, _TYPES[field])
    for field in ("baseline", "resume"):
        if "runs_dir" in values and isinstance(id := values.get(field), str) and is_safe_id(id):
            run = RunDir(Path(values["runs_dir"], id))
            values[field] = str(run.path.absolute()) if run.is_run else id
    return RunOptions(**values)


def _value(keyword: str, given: Any, shape: Any) -> Any:
    if isinstance(given, os.PathLike):
        given = os.fspath(given)
    if isinstance(given, str) and (not given.strip() or "\0" in given):
        raise bad_value(keyword, "the value is empty, or holds a NUL.", "Give None to leave it out.")
    try:
        return msgspec.convert(_READERS[keyword](keyword, given) if keyword in _READERS else given, shape)
    except msgspec.ValidationError as error:
        raise bad_value(keyword, f"{error}.", "`help(evalctl.run)` gives each keyword's type.") from None


def _filter(keyword: str, given: Any) -> Any:
    """A list that a program worked out may be empty, and must not then pay for the whole suite."""
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not names:
        raise bad_value(keyword, "an empty filter selects nothing.", "Give None to run every case.")
    return names


def _floors(keyword: str, given: Any) -> list[tuple[str, float]]:
    return [(tag, percentage(keyword, least)) for tag, least in msgspec.convert(given, dict).items()]


def _headers(_: str, given: Any) -> list[str]:
    return [f"{name}: {value}" for name, value in msgspec.convert(given, dict[str, str]).items()]


def _argv(_: str, given: Any) -> Any:
    return shlex.join(map(str, given)) if isinstance(given, list | tuple) and given else given


def _baseline(_: str, given: Any) -> Baseline | str:
    if isinstance(given, Results):
        return baseline_snapshot(given)
    return given if isinstance(given, Baseline) else msgspec.convert(given, str)


_READERS: dict[str, Callable[[str, Any], Any]] = {
    "k": partial(whole_number, most=MAX_TRIALS),
    "jobs": partial(whole_number, most=MAX_JOBS),
    "slots": partial(whole_number, most=MAX_JOBS),
    "timeout": whole_number,
    "reservation_ttl": whole_number,
    "max_cost": amount,
    "fail_under": percentage,
    "floors": _floors,
    "tasks": _filter,
    "tags": _filter,
    "agent_headers": _headers,
    "runner_argv": _argv,
    "baseline": _baseline,
    "run_id": lambda keyword, given: safe_id(keyword, msgspec.convert(given, str)),
    "inferctl_task": lambda keyword, given: safe_id(keyword, msgspec.convert(given, str)),
}
