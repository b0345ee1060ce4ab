"""The hash of a domain as a suite. It needs only the cases, so a run's record is enough to work it out."""

from collections.abc import Iterable

from evalctl.files.hashing import hash_value
from evalctl.scores.cases import Case


def suite_hash(cases: Iterable[Case]) -> str:
    return hash_value(sorted((c.id, c.inputs, c.grading, sorted(c.tags), c.critical) for c in cases))
