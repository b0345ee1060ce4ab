"""What a case asked for, to be read beside what one of its trials did."""

from typing import Any, Literal

from msgspec import Struct

CallMatch = Literal["same", "moved", "different", "missing", "extra"]


class Expected(Struct, frozen=True):
    """One thing that a case asks for, in `words`. `scorer` and `check` name the check that grades it.

    `details` are sentences with the particulars that the words leave out.
    """

    scorer: str
    check: str
    words: str
    details: tuple[str, ...] = ()


class CallPair(Struct, frozen=True, kw_only=True):
    """A call of the case's reference beside the agent's call that answers to it.

    `step` counts the reference's calls from 1, and `event` is the index of the agent's. A `missing` call has
    no event and no `args`, and an `extra` one has no step and no `reference_args`. A `moved` call is the
    same, at another place in the order. A `different` one has the `differing` arguments, or none if only
    one of the two calls succeeds. `ok` says that the agent's did, and `writes` that the tool can change rows.
    """

    match: CallMatch
    tool: str
    writes: bool
    step: int | None = None
    reference_args: Any = None
    event: int | None = None
    args: Any = None
    ok: bool | None = None
    differing: tuple[str, ...] = ()
