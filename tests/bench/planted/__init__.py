"""Bugs to plant in the careful agents. Each passes its whole suite, and fails a witness task."""

from tests.bench.planted import clinic, freight
from tests.bench.planted.bug import Bug, Edit, plant

__all__ = ["BUGS", "Bug", "Edit", "plant"]

BUGS = (*freight.BUGS, *clinic.BUGS)
