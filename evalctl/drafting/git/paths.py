"""Tells a repository's tests from its code, by their paths."""

import re
from typing import Literal

# `support` is what tests need and is none itself: their data, and the settings of their runner.
Role = Literal["test", "support", "prose", "code"]

_TEST_NAME = re.compile(r"(?:^|/)(?:tests?\.\w+|test[_-][^/]*|[^/]*[._-](?:tests?|spec)\.\w+)$")
_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|testing|spec|__tests__)/")
# Among Python's modules these names are the product's own, as `numpy/testing/` and `api_spec.py` are.
_PYTHON_CODE = re.compile(r"(?:/testing/.*|(?:^|/)spec/.*|[._-]spec)\.pyi?$")
_PYTHON_TEST = re.compile(r"(?:^|/)(?:tests?/|tests?\.py$|test_[^/]*$|[^/]*_tests?\.py$)|^testing/")
_SOURCE = re.compile(r"\.(?:py|[cm]?[jt]sx?|rb|go|rs|java|kt|cs|php|sh|c|cc|cpp|exs)$")
_SUPPORT = re.compile(
    r"""(?:^|/)(?:
        (?:testdata|__snapshots__|__mocks__|__fixtures__)/.*
        | conftest\.py | pytest\.(?:ini|toml) | tox\.ini | noxfile\.py | pyproject\.toml | setup\.cfg
        | package\.json | Makefile | (?:jest|vitest)\.[\w.]+ | \.mocharc[\w.]*
    )$""",
    re.VERBOSE,
)
_PROSE = re.compile(
    r"^(?:docs?/|\.)|\.(?:md|rst|adoc|lock)$|(?:^|/)(?:README|CHANGE|HISTORY|NEWS|AUTHORS|LICEN[CS]E)[A-Z]*(?:\.txt)?$"
)


def role_of(path: str) -> Role:
    if _SUPPORT.search(path):
        return "support"
    if _PYTHON_CODE.search(path) and not _PYTHON_TEST.search(path):
        return "code"
    if _TEST_FOLDER.search(path) or (_TEST_NAME.search(path) and _SOURCE.search(path)):
        return "test"
    return "prose" if _PROSE.search(path) else "code"


def files_to_run(paths: list[str]) -> tuple[str, ...]:
    """Those of some paths that a test runner could be given. Files named as tests come before helpers."""
    sources = [path for path in paths if role_of(path) == "test" and _SOURCE.search(path)]
    return tuple([path for path in sources if _TEST_NAME.search(path)] or sources)
