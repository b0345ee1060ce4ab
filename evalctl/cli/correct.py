"""`corrected_command`: the command as typed, with the suggestion in place of the mistake."""

import re
from collections.abc import Sequence

from evalctl.contract.codes import Code
from evalctl.contract.commands import command_line
from evalctl.contract.credentials import MASK, mask_header, mask_url
from evalctl.contract.errors import Failure


def corrected_command(failure: Failure, words: Sequence[str], names: Sequence[str]) -> str | None:
    """`names` spell the flag at fault. None if the result might not parse, or would show a secret."""
    given, better = failure.given, failure.did_you_mean
    if not given or better is None or _holds_secret(words):
        return None
    mistake = re.compile(rf"(?<![^=,]){re.escape(given)}(?![^=,])")
    places = [index for index, word in enumerate(words) if mistake.search(word)]
    if not places:
        return None
    index = max(
        places, key=lambda i: (words[i].partition("=")[0] in names or (i > 0 and words[i - 1] in names), -i)
    )
    if failure.code == Code.UNKNOWN_FLAG and not _value_fits(words, index, bool(failure.requires_value)):
        return None
    return command_line(*words[:index], mistake.sub(lambda _: better, words[index], 1), *words[index + 1 :])


def _value_fits(words: Sequence[str], index: int, requires_value: bool) -> bool:
    if "=" in words[index]:
        return requires_value
    return not requires_value or (index + 1 < len(words) and not words[index + 1].startswith("-"))


def _holds_secret(words: Sequence[str]) -> bool:
    for before, word in zip(["", *words], words, strict=False):
        flag, value = word.split("=", 1) if word.startswith("-") and "=" in word else (before, word)
        # A header's own flag may be what was mistyped.
        is_header = flag.startswith("-") and ("hea" in flag or re.match(r"[\w-]+: ", value) is not None)
        if mask_url(word) != word or (is_header and MASK in mask_header(value)):
            return True
    return False
