"""Lines for a person, beside the answer."""

import sys
from contextlib import suppress

from evalctl.contract.words import printable


def print_to_stderr(*lines: str) -> None:
    """A closed or full stderr must cost the caller neither the envelope nor a paid answer."""
    with suppress(OSError, ValueError, AttributeError):
        sys.stderr.write("".join(f"{printable(line)}\n" for line in lines))
        sys.stderr.flush()
