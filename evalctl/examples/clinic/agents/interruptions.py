"""The ways in which the careful agent stops short of finishing a request."""

from collections.abc import Callable


class Question(Exception):
    """The request needs one more fact, and is tried again after the caller's answer."""


class Proposal(Exception):
    """Nothing happens until the caller agrees. `accept` then does it, and returns what to say."""

    def __init__(self, text: str, accept: Callable[[], str]) -> None:
        super().__init__(text)
        self.accept = accept


class Declined(Exception):
    """The policy or a tool rules the request out, and the caller is told why."""


class Transfer(Exception):
    """The call goes to the person or desk in `to`."""

    def __init__(self, to: str, summary: str) -> None:
        super().__init__(summary)
        self.to = to
