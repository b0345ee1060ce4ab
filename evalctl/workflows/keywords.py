"""The keywords of `run` and `cases`, derived from the options and read as strictly as the flags."""

import os
from collections.abc import Callable, Mapping
from inspect import Parameter, signature
from pathlib import Path
from typing import Any, Literal, TypeVar, get_type_hints

import msgspec

from evalctl.contract.errors import bad_value
from evalctl.runs.directory import RunDir
from evalctl.runs.names import is_safe_id
from evalctl.runs.results import Results
from evalctl.scores.comparison import Baseline
from evalctl.suites.option import Option
from evalctl.suites.options import RunOptions
from evalctl.workflows.kinds import RUN_OPTIONS

Function = TypeVar("Function", bound=Callable[..., Any])

KEYWORDS = {option.keyword or field: option for field, option in RUN_OPTIONS.items()}


def with_run_keywords(function: Function) -> Function:
    """Makes `help` and `inspect` show each keyword of a function that takes `(suite, **keywords)`."""
    own = signature(function)
    suite = own.parameters["suite"]
    keywords = [
        Parameter(
            keyword,
            Parameter.KEYWORD_ONLY,
            default=None if option.value else False,
            annotation=(option.accepts or _checked_type(option)) | None if option.value else bool,
        )
        for keyword, option in KEYWORDS.items()
        if keyword != suite.name
    ]
    vars(function)["__signature__"] = own.replace(parameters=[suite, *keywords])
    function.__annotations__ = {each.name: each.annotation for each in (suite, *keywords)}
    function.__annotations__["return"] = own.return_annotation
    # The options name these two without importing them, which would slow every verb.
    function.__annotations__ = get_type_hints(function, localns={"Results": Results, "Baseline": Baseline})
    return function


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
