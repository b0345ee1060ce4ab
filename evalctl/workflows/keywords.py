"""The keywords of `evalctl.run`, derived from the options and read as strictly as the flags."""

import os
from collections.abc import Mapping
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any, Literal

import msgspec

from evalctl.contract.errors import bad_value
from evalctl.runs.directory import RunDir
from evalctl.runs.names import is_safe_id
from evalctl.suites.option import Option
from evalctl.suites.options import RunOptions
from evalctl.workflows.kinds import RUN_OPTIONS

KEYWORDS = {option.keyword or field: option for field, option in RUN_OPTIONS.items()}


def run_signature(returns: type) -> Signature:
    """What `help` and `inspect` show for `evalctl.run`."""
    parameters = [
        Parameter(
            keyword,
            Parameter.POSITIONAL_OR_KEYWORD if keyword == "suite" else Parameter.KEYWORD_ONLY,
            default=None if option.value else False,
            annotation=(option.accepts or _checked_type(option)) | None if option.value else bool,
        )
        for keyword, option in KEYWORDS.items()
    ]
    return Signature(sorted(parameters, key=lambda parameter: parameter.kind), return_annotation=returns)


def read_keywords(keywords: Mapping[str, Any]) -> RunOptions:
    """None stands for a flag that was not given."""
    values = {
        KEYWORDS[keyword].field: _value(keyword, given)
        for keyword, given in keywords.items()
        if given is not None
    }
    for field in ("baseline", "resume"):
        if "runs_dir" in values and isinstance(id := values.get(field), str) and is_safe_id(id):
            run = RunDir(Path(values["runs_dir"], id))
            values[field] = str(run.path.absolute()) if run.is_run else id
    return RunOptions.from_values(values)


def _value(keyword: str, given: Any) -> Any:
    option = KEYWORDS[keyword]
    if isinstance(given, os.PathLike):
        given = os.fspath(given)
    if isinstance(given, str) and (not given.strip() or "\0" in given):
        raise bad_value(keyword, "the value is empty, or holds a NUL.", "Give None to leave it out.")
    read = option.read or option.parse
    try:
        return msgspec.convert(read(keyword, given) if read else given, _checked_type(option))
    except msgspec.ValidationError as error:
        raise bad_value(keyword, f"{error}.", "`help(evalctl.run)` gives each keyword's type.") from None


def _checked_type(option: Option) -> Any:
    """An option that says what it `accepts` has its choices checked where it is used, with a fuller error."""
    return Literal[option.choices] if option.choices and not option.accepts else option.type
