"""Reads a command line that has only one reading, since importing typer takes longer than most verbs do.

Typer has the last word: it reads every other line, and a test holds this reader to its answers.
"""

from collections.abc import Mapping, Sequence

from evalctl.cli.verb import Param, Verb


def read_plain_words(
    verb: Verb, flags: Mapping[str, Param], words: Sequence[str]
) -> tuple[dict[str, Sequence[str]], list[str]] | None:
    """As `grammar.read_words`. None if any word but a whole flag, in a flag's place, has a dash first."""
    given: dict[str, list[str]] = {}
    arguments, rest = [], iter(words)
    for word in rest:
        if not word.startswith("-"):
            arguments.append(word)
        elif (flag := flags.get(word)) is None:
            return None
        elif flag.value is None:
            given[flag.field] = ["True"]
        elif (value := next(rest, "-")).startswith("-"):
            return None
        else:
            given.setdefault(flag.field, []).append(value)
    for param in verb.params:
        if arguments and not param.names:
            taken = len(arguments) if param.repeats else 1
            given[param.field], arguments = arguments[:taken], arguments[taken:]
    return dict(given), arguments
