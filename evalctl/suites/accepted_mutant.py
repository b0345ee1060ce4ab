"""An entry of `accepted_mutants`, as both kinds of suite write it."""

from typing import Annotated

from msgspec import Meta, Struct


class AcceptedMutant(Struct, frozen=True, forbid_unknown_fields=True):
    """A survivor of `audit` that is no mistake."""

    id: Annotated[str, Meta(min_length=1), Meta(description="The mutant's id, as `audit` gives it.")]
    why: Annotated[
        str, Meta(min_length=1, pattern=r"\S"), Meta(description="Why an agent that does this may pass.")
    ]
