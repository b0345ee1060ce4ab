"""The settings of a probe. They are apart from the run's record so that help can show them without it."""

from evalctl.runs.origin import Origin


class ProbeSettings(Origin, frozen=True, kw_only=True):
    """What decides a probe's search. `cases` are the selected ids, and `cases_hash` covers those."""

    verb = "probe"
    case_source = "probe"

    budget: int = 300
    seed: int = 0
    vary: tuple[str, ...] = ("faults", "world", "injection", "caller")
    cases: tuple[str, ...] = ()
    cases_hash: str = ""

    @property
    def budget_of_rounds(self) -> int:
        return self.budget
