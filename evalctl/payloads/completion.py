"""The data of `completion`."""

from msgspec import Struct


class CompletionScript(Struct, frozen=True):
    shell: str
    script: str


class Candidate(Struct, frozen=True):
    word: str
    description: str = ""


class Candidates(Struct, frozen=True):
    """The words that the end of a command line may become."""

    shell: str
    candidates: tuple[Candidate, ...]
