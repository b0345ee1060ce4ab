"""A filter for the reasoning that some models write into the text of a reply."""

import re

_TAG = re.compile(r"<(/?)(think|thinking|thoughts?|reasoning|analysis)(?:\s[^<>]{0,200})?>", re.IGNORECASE)
# How Mistral, Kimi, Seed, Command, OpenThinker and Gemma spell the two tags.
_OPENS = r"\[THINK\]|◁think▷|<seed:think>|<\|START_THINKING\|>|<\|begin_of_thought\|>|<\|channel>thought"
_CLOSES = r"\[/THINK\]|◁/think▷|</seed:think>|<\|END_THINKING\|>|<\|end_of_thought\|>|<channel\|>"
_OTHER_SPELLING = re.compile(f"{_OPENS}|({_CLOSES})")

# gpt-oss writes messages, each with a header that names its channel.
_MESSAGE_BOUNDARY = re.compile(r"<\|(?:end|return|call)\|>|<\|start\|>(?:assistant)?|(?=<\|channel\|>)")
_HEADER = re.compile(r"\s*<\|channel\|>\s*(analysis|commentary|final|)\s*(?:<\|message\|>)?")
# The same, from a server that leaves out the control tokens and keeps the words between them.
_BARE_ANALYSIS = re.compile(r"\Aanalysis.*?assistant(?:final|(?=commentary))", re.DOTALL)


def strip_reasoning(text: str) -> str:
    """A tag that only closes takes all before it, and one that never closes takes all after it."""
    text = _outside_analysis(text) if "<|channel|>" in text else _BARE_ANALYSIS.sub("", text)
    text = _with_usual_tags(text)
    while _TAG.search(text):  # The text on both sides of a block can join into a new tag.
        text = _outside_tags(text).strip()
    return text


def unclosed_reasoning(text: str) -> str:
    """What follows the last tag, if that one opens."""
    text = _with_usual_tags(text)
    tags = list(_TAG.finditer(text))
    return text[tags[-1].end() :] if tags and not tags[-1][1] else ""


def _with_usual_tags(text: str) -> str:
    return _OTHER_SPELLING.sub(lambda tag: "</think>" if tag[1] else "<think>", text)


def _outside_analysis(text: str) -> str:
    """A message to a tool is kept whole, so that it shows as a call which the server failed to read."""
    kept = []
    for message in _MESSAGE_BOUNDARY.split(text):
        header = _HEADER.match(message)
        if header is None or message.startswith("to=", header.end()):
            kept.append(message)
        elif header[1] != "analysis":
            kept.append(message[header.end() :])
    return "\n".join(filter(None, map(str.strip, kept)))


def _outside_tags(text: str) -> str:
    kept: list[str] = []
    inside, start = None, 0
    for tag in _TAG.finditer(text):
        closes, name = bool(tag[1]), tag[2].lower()
        if inside is None and not closes:
            kept.append(text[start : tag.start()])
            inside = name
        elif inside is None:
            kept, start = [], tag.end()
        elif closes and name == inside:
            inside, start = None, tag.end()
    return "".join(kept) + ("" if inside else text[start:])
