"""The settings of a probe. They are apart from the run's record so that help can show them without it."""

from msgspec import Struct


class ProbeSettings(Struct, frozen=True, kw_only=True):
    """What decides a probe's search. `cases` are the selected ids, and `cases_hash` covers those."""

    budget: int = 300
    seed: int = 0
    vary: tuple[str, ...] = ("faults", "world", "injection", "caller")
    cases: tuple[str, ...] = ()
    cases_hash: str = ""
