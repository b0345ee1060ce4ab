"""What a rule of triage says of one trial."""

import re
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from evalctl.files.hashing import short_hash
from evalctl.scores.cases import CaseResult

Owner = Literal["harness", "task_spec", "simulated_user", "agent"]
Remedy = Literal["regrade", "run", "resume", "judge"]

_READABLE = re.compile(r"[\w.:#-]{0,60}", re.ASCII)
_PARTICULARS = re.compile(r"""(?<!\w)'[^']*'|"[^"]*"|(?<!HTTP )(?<!\S)\S*\d\S*""")


class Diagnosis(Struct, frozen=True, kw_only=True):
    """Why one trial did not pass, whose fault that is, and what to do about it.

    Trials with the same `rule` and `subject` share a cause, so `cause` and `fix` depend on nothing else.

    `doubt` is None only where the evidence settles the owner. `event`, `quote` and `why` are the evidence.
    """

    rule: str
    subject: str = ""
    owner: Owner
    cause: str
    fix: str
    remedy: Remedy = "run"
    doubt: str | None = None
    event: int | None = None
    quote: str = ""
    why: str = ""

    @property
    def group(self) -> str:
        """Guesses are kept apart, so that a group is either certain or not."""
        subject = self.subject if _READABLE.fullmatch(self.subject) else short_hash(self.subject)
        return "/".join(filter(None, (self.owner, self.rule, subject, self.doubt and "guess")))


# Diagnoses one trial of a case, by its number.
Diagnoser = Callable[[CaseResult, int], Diagnosis]


def without_particulars(message: str) -> str:
    """An error's message without the ids, numbers and quoted values that differ from trial to trial."""
    return _PARTICULARS.sub("_", message[:300])
