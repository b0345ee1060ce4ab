"""The offline demo, in a terminal."""

from functools import partial

from evalctl.payloads.running.probing import ProbeData
from evalctl.reports.terminal.running.probe import show_probe
from evalctl.reports.terminal.running.summary import show_results
from evalctl.reports.terminal.screen import Screen
from evalctl.runs.results import Results


def show_demo(screen: Screen, shown: tuple[Results, Results, ProbeData]) -> None:
    careful, naive, probe = shown
    parts = {
        "An agent that follows the policy": partial(show_results, screen, careful),
        "An agent that does whatever the caller asks": partial(show_results, screen, naive),
        "An agent that scores 100%, under probe": partial(show_probe, screen, probe, with_coverage=False),
    }
    for number, (intro, show) in enumerate(parts.items(), 1):
        screen.line((f"── {number} of {len(parts)}: {intro} ", "cyan"), ("─" * 20, "cyan"))
        show()
        if number < len(parts):
            screen.line()
