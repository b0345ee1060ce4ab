"""The checks of a whole domain, in order."""

import re
from collections.abc import Mapping

from evalctl.contract.errors import Problem, invalid
from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.spec.source import DomainSource
from evalctl.domain.validation.code import read_code
from evalctl.domain.validation.invariants import check_always_allowed, check_invariant
from evalctl.domain.validation.names import Names
from evalctl.domain.validation.outline import Outline, read_outline, written_names
from evalctl.domain.validation.place import Place, check_unique
from evalctl.domain.validation.tasks import check_clock, check_judged, check_task
from evalctl.domain.validation.templates import Templates
from evalctl.domain.validation.tools import check_tool
from evalctl.domain.validation.world import read_seed
from evalctl.domain.world.clock import parse_time
from evalctl.domain.world.seed import SeedRows, SeedTable
from evalctl.domain.world.values import as_text, leaves

_LEADING_ZERO = re.compile(r"[-+]?0[0-9]")


def validate(source: DomainSource) -> tuple[CompiledDomain, tuple[Problem, ...]]:
    """The domain, ready for trials, and the warnings. Raises one error that lists every problem."""
    root = Place(source, list(source.problems), list(source.warnings))
    outline = read_outline(root)
    spec, tasks = outline.spec, outline.tasks.values()
    has_clock = bool(spec.clock or (tasks and all(task.clock for task in tasks)))
    _check_top_level(root, outline, has_clock)
    seed = _read_world(root / "world" / "tables", outline, has_clock)
    code, python_checks = read_code(root, outline)
    names = Names(root, outline, seed, code)
    for index, tool in outline.tools.items():
        check_tool(root / "tools" / index, tool, names, has_clock)
    for index, invariant in outline.invariants.items():
        check_invariant(root / "invariants" / index, invariant, names, has_clock)
    check_always_allowed(root / "always_allowed", names)
    for index, task in outline.tasks.items():
        check_task(root / "tasks" / index, task, names)
    if root.errors:
        raise invalid(_by_place(root.errors))
    _warn_of_lost_digits(root, seed)
    return CompiledDomain(spec, seed, code, python_checks), _by_place(root.warnings)


def _by_place(problems: list[Problem]) -> tuple[Problem, ...]:
    return tuple(sorted(dict.fromkeys(problems), key=lambda problem: (problem.file, problem.line or 0)))


def _check_top_level(root: Place, outline: Outline, has_clock: bool) -> None:
    spec = outline.spec
    check_clock(root / "clock", spec.clock)
    check_judged(root / "judged", spec.judged)
    Templates(has_clock).check_prose(root / "policy", spec.policy)
    if not spec.policy.strip():
        (root / "policy").error("This must not be blank.")
    for section, field in (("tools", "name"), ("invariants", "id"), ("personas", "id"), ("tasks", "id")):
        check_unique(written_names(root, section, field))


def _read_world(at: Place, outline: Outline, has_clock: bool) -> dict[str, SeedTable]:
    seed = {}
    settings = {outline.spec.clock, *(task.clock for task in outline.tasks.values())}
    clocks = sorted(clock for setting in settings if setting and (clock := parse_time(setting)))
    for name, written in outline.tables.items():
        if (table := read_seed(at / name, name, written, Templates(has_clock))) is not None:
            seed[name] = table
            sizes = (len(SeedRows(table, clock)) for clock in clocks if table.has_timed_keys)
            if any(size < len(table.rows) for size in sizes):
                message = "Two rows have the same key once the clock is filled in. Keys must be unique."
                (at / name).error(message)
    return seed


def _warn_of_lost_digits(root: Place, seed: Mapping[str, SeedTable]) -> None:
    """YAML reads `0123` as 123 and `1.10` as 1.1. The second matters only in a key."""
    source, key_fields = root.source, {"key", *(table.key_field for table in seed.values())}
    documents = [(root, source.root), *((root / key, each) for key, each in source.included.items())]
    for at, document in documents:
        for keys, value in leaves(document.value) if document.spellings else ():
            spelling = document.spelling(keys)
            if spelling is not None and (_LEADING_ZERO.match(spelling) or keys[-1] in key_fields):
                (at / keys).warn(
                    f"{spelling} is read as the number {as_text(value)}. Put it in quotes to keep it."
                )
