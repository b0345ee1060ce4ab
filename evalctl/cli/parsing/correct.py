"""`corrected_command`: the command as typed, with the suggestion in place of the mistake."""

import re
from collections.abc import Sequence

from evalctl.cli.parsing import parse
from evalctl.contract.codes import Code
from evalctl.contract.commands import command_line
from evalctl.contract.credentials import MASK, mask_header, mask_url
from evalctl.contract.errors import EvalctlError, Failure


def corrected_command(failure: Failure, words: Sequence[str], names: Sequence[str]) -> str | None:
    """`names` spell the flag at fault. None if the result would be refused too, or would show a secret."""
    corrected = None if _holds_secret(words) else _corrected(failure, list(words), names)
    return command_line(*corrected) if corrected and _is_accepted(corrected) else None


def _corrected(failure: Failure, words: list[str], names: Sequence[str]) -> list[str] | None:
    given, better = failure.given, failure.did_you_mean
    if not given or better is None:
        return None
    if failure.code == Code.UNKNOWN_COMMAND and words[0] == given:
        return [*better.split(), *words[1:]]
    if failure.code == Code.UNKNOWN_FLAG and better.isupper():  # Its value is the verb's last argument.
        split = [
            part
            for word in words
            for part in (word.split("=", 1) if word.startswith(f"{given}=") else [word])
        ]
        at = split.index(given)
        return [*split[:at], *split[at + 2 :], *split[at + 1 : at + 2]]
    if failure.code == Code.UNKNOWN_FLAG and not better.startswith("-"):  # Another verb does what it asks.
        return [better, *(word for word in words[1:] if word != given)]
    mistake = re.compile(rf"(?<![^=,]){re.escape(given)}(?![^=,])")
    places = [index for index, word in enumerate(words) if mistake.search(word)]
    at_flag = [i for i in places if words[i].partition("=")[0] in names or (i > 0 and words[i - 1] in names)]
    # An id that is taken may have been given to --resume, where another would name no run.
    if not at_flag and (not places or failure.code == Code.RUN_CONFLICT):
        return None
    index = (at_flag or places)[0]
    return [*words[:index], mistake.sub(lambda _: better, words[index], 1), *words[index + 1 :]]


def _is_accepted(words: Sequence[str]) -> bool:
    """Whether the words parse, and give the verb each argument that it needs."""
    if words[0] == "--version" or any(word in parse.HELP for word in words):
        return True
    try:
        verb, rest = parse.find_verb(words)
        given = parse.read_params(verb, rest).given
    except EvalctlError:
        return False
    needed = [param.field for param in verb.params if not param.names] if verb.stand_ins else []
    return len(given.keys() & {*needed, *verb.stand_ins}) >= len(needed)


def _holds_secret(words: Sequence[str]) -> bool:
    for before, word in zip(["", *words], words, strict=False):
        flag, value = word.split("=", 1) if word.startswith("-") and "=" in word else (before, word)
        # A header's own flag may be what was mistyped.
        is_header = flag.startswith("-") and ("hea" in flag or re.match(r"[\w-]+: ", value) is not None)
        if mask_url(word) != word or (is_header and MASK in mask_header(value)):
            return True
    return False
