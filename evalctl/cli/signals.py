"""SIGINT, SIGTERM and SIGHUP, as an exception on the main thread."""

import os
import signal
import sys
import threading

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_AGAIN_SECONDS = 0.02


def hold() -> None:
    """Keep a signal waiting while evalctl is imported and has no way to answer it."""
    signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)


def listen() -> None:
    """From here on a signal raises Interrupted. One that was held does so at once."""
    sys.unraisablehook = _unraisable
    _handle()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)


def stop_listening() -> None:
    """SIGHUP is passed over from here on, since a terminal that closes sends it twice."""
    for number in _wanted():
        signal.signal(number, _do_nothing if number == signal.SIGHUP else signal.SIG_DFL)


def _wanted() -> list[signal.Signals]:
    """Under nohup, SIGHUP stays ignored."""
    return [each for each in _SIGNALS if each != signal.SIGHUP or signal.getsignal(each) != signal.SIG_IGN]


def _handle() -> None:
    for number in _wanted():
        signal.signal(number, _interrupt)


def _do_nothing(number: int, _: object) -> None:
    """Unlike SIG_IGN, this is not passed on to a child."""


def _interrupt(number: int, _: object) -> None:
    from evalctl.contract.codes import Exit
    from evalctl.contract.errors import Interrupted

    stop_listening()  # A second signal ends the process at once, which a run survives.
    raise Interrupted(Exit(128 + number))


def _unraisable(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops what is raised in a finalizer, and every import runs one. So the signal is sent again."""
    from evalctl.contract.errors import Interrupted

    if isinstance(lost.exc_value, Interrupted):
        _handle()
        threading.Timer(_AGAIN_SECONDS, os.kill, (os.getpid(), lost.exc_value.exit - 128)).start()
    else:
        sys.__unraisablehook__(lost)
