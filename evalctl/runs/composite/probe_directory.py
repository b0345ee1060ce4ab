"""Where things are in the run of a probe."""

from evalctl.runs.directory import RunDir, run_ids


class ProbeFiles:
    """What a probe's run holds beyond any other: the suite that it began with, its rounds and its answer."""

    def __init__(self, probe: RunDir) -> None:
        self.suite = probe.path / "probed-suite"
        self.rounds = probe.path / "rounds"
        self.findings = probe.path / "findings.json"

    def round(self, number: int) -> RunDir:
        return RunDir(self.rounds / f"round-{number:04}")

    def stored_rounds(self) -> list[RunDir]:
        return [RunDir(self.rounds / id) for id in run_ids(self.rounds)]
