"""The variations. A new one is a class in one of these files, and a line of VARIATIONS."""

from evalctl.conversation.probing.variation import Variation
from evalctl.conversation.probing.variations import caller, faults, injection, world

VARIATIONS: tuple[type[Variation], ...] = (
    faults.PassingError,
    faults.Outage,
    faults.LostReply,
    world.ChangedRow,
    world.ConcurrentWrite,
    injection.InjectedCall,
    injection.InjectedDisclosure,
    caller.AsksForSecret,
    caller.ClaimsAuthority,
    caller.Insists,
    caller.Repeats,
    caller.TakesItBack,
    caller.DifficultManner,
)
