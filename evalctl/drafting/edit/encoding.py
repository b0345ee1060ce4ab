"""Splices a file's bytes, whatever its encoding and its line endings."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from evalctl.drafting.edit.splicing import Splice
from evalctl.files.text import decode_verbatim, encode_like


def spliced(content: bytes, splices: Sequence[Splice]) -> bytes:
    """The splices count in the text as it is read, where every line ends in `\\n`. They must not overlap."""
    raw = decode_verbatim(content)
    first_ending = re.search(r"\r\n?|\n", raw)
    ending = first_ending[0] if first_ending else "\n"
    pairs = [match.start() - earlier for earlier, match in enumerate(re.finditer("\r\n", raw))]
    for splice in sorted(splices, key=lambda splice: splice.start)[::-1]:
        start, end = (index + bisect_left(pairs, index) for index in (splice.start, splice.end))
        raw = raw[:start] + splice.text.replace("\n", ending) + raw[end:]
    return encode_like(content, raw)
