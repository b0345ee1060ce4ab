"""Recorded times."""

import os
from datetime import UTC, datetime

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError


def recorded_now() -> datetime:
    """The time to write down. SOURCE_DATE_EPOCH fixes it; nothing that measures time may use it."""
    fixed = os.environ.get("SOURCE_DATE_EPOCH")
    if not fixed:
        return datetime.now(UTC)
    try:
        return datetime.fromtimestamp(int(fixed), UTC)
    except (ValueError, OverflowError, OSError):
        raise EvalctlError(
            Code.CASE_INVALID,
            f'SOURCE_DATE_EPOCH is "{fixed}", which is not a time.',
            "Set it to whole seconds since 1970, or unset it.",
        ) from None


def iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")
