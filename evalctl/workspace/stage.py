"""What a run's trials share."""

from pathlib import Path

from evalctl.workspace.load import LoadedSuite
from evalctl.workspace.redaction import Redactor
from evalctl.workspace.scratch import Scratch
from evalctl.workspace.watchdog import Watchdog


class Stage:
    """No program is given the snapshot, or anything that another trial will use: each gets its own copies.

    Scorers have a scratch directory apart from the runners', since test runners read their
    configuration from the directories above them. `watchdog` is for scorers.
    """

    def __init__(self, suite: LoadedSuite, snapshot: Path) -> None:
        self.suite, self.snapshot = suite, snapshot
        self.redactor = Redactor(suite.config.spec.runner)
        self.runners, self.scorers = Scratch(), Scratch()
        self.watchdog = Watchdog()

    def close(self) -> None:
        self.watchdog.close()
        self.runners.close()
        self.scorers.close()
