"""Errors and warnings, as raised inside evalctl and as written in an envelope."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

from msgspec import Struct, structs

from evalctl.contract.codes import Code, Exit


class Problem(Struct, frozen=True):
    """One fault in a file. `path` leads to the value, as in `tasks[3].expect.called[0]`."""

    file: str
    line: int | None
    path: str
    message: str

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return ": ".join(part for part in (place, self.path, self.message) if part)


class Notice(Struct, frozen=True, omit_defaults=True):
    """A warning, as an envelope lists it."""

    code: str
    message: str
    detail: Any = None
    requested_queue: str | None = None


class Failure(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The one error of a failed command."""

    code: str
    message: str
    hint: str
    exit_code: int
    flag: str | None = None
    requires_value: bool | None = None
    given: str | None = None
    valid_values: tuple[str, ...] | None = None
    valid_values_total: int | None = None
    did_you_mean: str | None = None
    corrected_command: str | None = None
    resume_command: str | None = None
    problems: tuple[Problem, ...] = ()
    timeout_seconds: float | None = None
    observed_version: str | None = None
    minimum_version: str | None = None
    observed_contract: int | str | None = None
    minimum_contract: int | None = None
    missing_flags: tuple[str, ...] = ()


class EvalctlError(Exception):
    """Any failure that evalctl can name.

    `code`, `message`, `hint` and `problems` are those of the command line's envelope, and `failure`
    holds every field of it.
    """

    failure: Failure

    def __init__(self, code: Code, message: str, hint: str, **details: Any) -> None:
        super().__init__(message)
        exit_code = int(code.exit or Exit.ENVIRONMENT)
        self.failure = Failure(code=code.value, message=message, hint=hint, exit_code=exit_code, **details)

    @property
    def code(self) -> str:
        return self.failure.code

    @property
    def message(self) -> str:
        return self.failure.message

    @property
    def hint(self) -> str:
        return self.failure.hint

    @property
    def problems(self) -> tuple[Problem, ...]:
        return self.failure.problems

    def amend(self, **details: Any) -> Self:
        """Add what only a caller further up knows, such as the command that resumes the run."""
        self.failure = structs.replace(self.failure, **details)
        return self

    def __str__(self) -> str:
        return self.failure.message

    def __reduce__(self) -> tuple[Any, ...]:
        return _reduced(self)


def _reduced(error: BaseException) -> tuple[Any, ...]:
    """For pickle and copy, which would otherwise call a constructor with `args`, whatever it takes."""
    return _blank, (type(error), error.args), vars(error)


def _blank(kind: type[BaseException], args: tuple[Any, ...]) -> BaseException:
    return kind.__new__(kind, *args)


def invalid(problems: Sequence[Problem], code: Code = Code.SCHEMA_VIOLATION) -> EvalctlError:
    """One error that lists every problem found, each once."""
    found = tuple(dict.fromkeys(problems))
    if len(found) == 1:
        return EvalctlError(code, str(found[0]), "Correct the file and try again.", problems=found)
    message = f"{found[0]} (and {len(found) - 1} more)"
    return EvalctlError(code, message, f"Correct all {len(found)} problems and try again.", problems=found)


class Interrupted(KeyboardInterrupt):
    """SIGINT, SIGTERM or SIGHUP, on its way up to the command line."""

    def __init__(self, exit: Exit) -> None:
        super().__init__()
        self.exit = exit
        self.resume_command: str | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _reduced(self)


def storage_failed(error: OSError) -> EvalctlError:
    place = f" at {error.filename}" if error.filename else ""
    return EvalctlError(
        Code.STORAGE_FAILED,
        f"The file system refused{place}: {error.strerror or error}.",
        "Free some space, or correct the path or its permissions. Finished trials are kept.",
    )


@contextmanager
def with_resume_command(command: Callable[[], str | None]) -> Iterator[None]:
    """Whatever stops the work inside carries the command that goes on with it."""
    try:
        yield
    except OSError as error:
        raise storage_failed(error).amend(resume_command=command()) from error
    except EvalctlError as error:
        error.amend(resume_command=command())
        raise
    except Interrupted as stop:
        stop.resume_command = command()
        raise


def bad_value(flag: str, message: str, hint: str) -> EvalctlError:
    return EvalctlError(Code.CASE_INVALID, f"{flag}: {message}", hint, flag=flag)
