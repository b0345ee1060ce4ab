"""`--open`: shows a page in the invoker's browser."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice

_OPEN = "import sys, webbrowser; sys.exit(not webbrowser.open(sys.argv[1]))"
# One that is still going by then is showing the page.
_PATIENCE_SECONDS = 3


def open_page(page: Path) -> tuple[Notice, ...]:
    """`webbrowser` waits for some browsers to be closed and gives them our terminal, so a child calls it."""
    child = subprocess.Popen(
        [sys.executable, "-I", "-c", _OPEN, page.resolve().as_uri()],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    with suppress(subprocess.TimeoutExpired):
        if child.wait(_PATIENCE_SECONDS):
            return (
                Notice(Code.BROWSER_UNAVAILABLE, f"No browser would open {page}. Set BROWSER to name one."),
            )
    return ()
