"""The answer of `demo`."""

from msgspec import UNSET, Struct, UnsetType

from evalctl.payloads.running.outcome import RunData
from evalctl.payloads.running.probing import ProbeData


class DemoData(Struct, frozen=True, kw_only=True):
    """The answer of `demo`: the careful agent's run, then the naive agent's. With `--live`, the one run.

    `probe` is of an agent that passes the whole suite. The live demo has none.
    """

    suite: str
    runs: tuple[RunData, ...]
    probe: ProbeData | UnsetType = UNSET
