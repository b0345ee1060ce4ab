"""The ways in which the careful agent stops short of doing what was asked."""


class Question(Exception):
    """The request waits for the caller's answer."""


class Refusal(Exception):
    """The request is dropped, and the caller is told why."""


class Handoff(Exception):
    """The call belongs with a person."""

    def __init__(self, reason: str, summary: str) -> None:
        super().__init__(summary)
        self.reason = reason
