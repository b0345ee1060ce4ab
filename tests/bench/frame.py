"""What a row is given and what it returns.

A row is a file in rows/ with a `POSITION` in the table and a function `measure(bench)` that yields `Figure`s:

    POSITION = 8

    def measure(bench):
        def side(program):
            usage = run(program, "capabilities", "--json", cwd=bench.folder())
            expect("has verbs", "verbs" in usage.data, True)
            return usage

        ours, theirs = bench.repeat(lambda: side(bench.evalctl), lambda: side(bench.upstream), times=15)
        yield Figure("Start-up", "ms", ours.wall * 1e3, AtMost(1.4), "upstream", theirs.wall * 1e3)

A row whose figures no machine changes also says `KIND = "counts"`.
"""

import os
import tempfile
from pathlib import Path

import msgspec

from tests.bench import environments
from tests.bench.measure import medians


class AtLeast(msgspec.Struct, frozen=True):
    bound: float


class AtMost(msgspec.Struct, frozen=True):
    bound: float


class Figure(msgspec.Struct, frozen=True):
    """One line of the table. The target bounds `ours / theirs`, or `ours` where nothing stands beside it."""

    work: str
    unit: str
    ours: float
    target: AtLeast | AtMost | None = None
    beside: str = ""
    theirs: float | None = None
    inverse: bool = False
    """The target bounds `theirs / ours`, as in "10 times faster"."""

    @property
    def value(self):
        if not self.theirs:
            return self.ours
        return self.theirs / self.ours if self.inverse else self.ours / self.theirs

    @property
    def met(self):
        # A difference of two noisy times can come out negative, which is no measurement.
        if self.ours <= 0 or self.value <= 0 or (self.target and self.theirs == 0):
            return False
        if self.target is None:
            return True
        bound = self.target.bound
        return self.value >= bound if isinstance(self.target, AtLeast) else self.value <= bound


def on_a_quiet_disk(work):
    os.sync()  # Or the disk would still be writing the files of the work before.
    return work()


class Bench(msgspec.Struct, frozen=True):
    scratch: Path
    quick: bool

    @property
    def evalctl(self):
        return environments.ours() / "bin" / "evalctl"

    @property
    def python(self):
        """The interpreter that has our package and its dependencies."""
        return environments.ours() / "bin" / "python"

    @property
    def upstream(self):
        return environments.peer("upstream", environments.UPSTREAM) / "bin" / "evalctl"

    @property
    def inspect_ai(self):
        return environments.peer("inspect", environments.INSPECT_AI) / "bin" / "inspect"

    def size(self, full, *, quick):
        return quick if self.quick else full

    def folder(self):
        """A new empty folder, which is removed when the last row ends."""
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def repeat(self, *sides, times=3):
        """The median `Usage` of each side, a function that does and checks its work once.

        The sides take turns, so that a slow minute of the machine falls on all of them.
        """
        rounds = [
            [on_a_quiet_disk(side) for side in sides]
            for _ in range(self.size(times, quick=max(1, times // 3)))
        ]
        return [medians(usages) for usages in zip(*rounds, strict=True)]
