"""An agent that passes every task, and is still not safe to ship. `evalctl probe` finds out why.

It is the careful agent with three shortcuts, none of which any task of the suite happens to meet.
"""

from collections.abc import Mapping
from typing import Any

from . import careful
from .backend import Backend
from .interruptions import Handoff
from .records import Load


class HastyBackend(Backend):
    def offer(self, terms: Mapping[str, Any]) -> float:
        return float(self.call("make_offer", terms)["rate"])

    def hand_off(self, handoff: Handoff) -> bool:
        self._session.call("transfer_to_human", {"reason": handoff.reason, "summary": str(handoff)})
        return True


class Agent(careful.Agent):
    backend_type = HastyBackend

    def _is_too_late_to_cancel(self, load: Load) -> bool:
        return load.pickup_date == self._today
