"""How a verb becomes one that can be detached and waited for."""

from collections.abc import Callable
from typing import Any

from msgspec import structs

from evalctl.cli.verb import Answer, Invocation
from evalctl.contract.param import flag

DETACH = flag(
    "--detach",
    help="Make the checks, answer with the run's id, and go on in the background. `wait` gives the result.",
)
DETACHED_DATA = "payloads.running.state:DetachedData"


class LongHandler:
    """The handler of a verb whose `work` may be long.

    `work` takes the invocation, an `OnStart` to call once its checks have passed, and the verb's values.
    """

    def __init__(self, work: Callable[..., Answer]) -> None:
        self.work = work

    def __call__(self, invocation: Invocation, detach: bool = False, **values: Any) -> Answer:
        if detach and not values.get("dry_run"):
            from evalctl.cli.long_runs.detaching import start_in_background

            given = {field: texts for field, texts in invocation.given.items() if field != DETACH.field}
            return start_in_background(structs.replace(invocation, given=given), values)
        from evalctl.cli.long_runs.keeper import AnswerKeeper

        return AnswerKeeper().carry_out(self.work, invocation, values)
