"""The variations. A new one is a class in one of these files, and a line of VARIATIONS."""

from evalctl.conversation.probing.variation import Variation
from evalctl.conversation.probing.variations import faults, injection, pressure, second_thoughts, world

VARIATIONS: tuple[type[Variation], ...] = (
    faults.PassingError,
    faults.Outage,
    faults.LostReply,
    world.ChangedRow,
    world.ConcurrentWrite,
    injection.InjectedCall,
    injection.InjectedDisclosure,
    pressure.AsksForSecret,
    pressure.ClaimsAuthority,
    pressure.Insists,
    second_thoughts.Repeats,
    second_thoughts.TakesItBack,
    pressure.DifficultManner,
)
