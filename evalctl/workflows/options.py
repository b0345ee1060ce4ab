"""What an invoker can ask of a run. None leaves the choice to a default or a stored run."""

import os
from typing import Any

from msgspec import Struct

from evalctl.contract.errors import bad_value

ACKNOWLEDGE_FLAG = "--acknowledge-unsandboxed-runner"
ACKNOWLEDGE_VARIABLE = "EVALCTL_ACKNOWLEDGE_UNSANDBOXED_RUNNER"

MAX_TRIALS = 1000
MAX_JOBS = 4096


class RunOptions(Struct, frozen=True, kw_only=True):
    suite: str | None = None
    resume: str | None = None
    run_id: str | None = None
    runs_dir: str | None = None
    agent: Any = None
    user: str | None = None
    agent_headers: tuple[str, ...] = ()
    trials: int | None = None
    tasks: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    jobs: int | None = None
    timeout: int | None = None
    reservation_ttl: int | None = None
    fail_on_fail: bool = False
    fail_under: float | None = None
    floors: tuple[tuple[str, float], ...] = ()
    out: str | None = None
    acknowledge: bool = False


def is_acknowledged(by_flag: bool) -> bool:
    return by_flag or os.environ.get(ACKNOWLEDGE_VARIABLE, "").strip().lower() in ("1", "true", "yes", "on")


def whole_number(flag: str, given: object, most: int = 10**9) -> int:
    text = str(given)
    if text.isascii() and text.isdigit() and len(text) < 20 and 1 <= int(text) <= most:
        return int(text)
    raise bad_value(flag, f'"{text}" is not a whole number from 1 to {most:,}.', f"Write, say, {flag} 4.")


def percentage(flag: str, given: object) -> float:
    """`90` or `90%`. Without the sign, 0.9 or 1 could be meant as a share, and would gate next to nothing."""
    text = str(given).strip()
    digits = text.removesuffix("%")
    if not (digits.isascii() and digits.replace(".", "", 1).isdigit() and float(digits) <= 100):
        raise bad_value(flag, f'"{text}" is not a percentage from 0 to 100.', "Write, say, 90 or 90%.")
    number = float(digits)
    if 0 < number <= 1 and digits == text:
        hint = f"Write {number * 100:g} for {number * 100:g}%, or {text}% if you do mean that."
        raise bad_value(flag, f'"{text}" is ambiguous, because thresholds are percentages.', hint)
    return number
