"""Conversions between Claude's plain model names and Bedrock's model ids."""

import re

# The first prefix that fits a region gives its inference profile.
_PROFILES = {
    "us-gov-": "us-gov",
    "us-": "us",
    "eu-": "eu",
    "ap-northeast-1": "jp",
    "ap-northeast-3": "jp",
    "ap-southeast-2": "au",
    "ap-southeast-4": "au",
}
# Older models carry a date or a version on Bedrock.
_SUFFIXES = {
    "claude-haiku-4-5": "-20251001-v1:0",
    "claude-sonnet-4-5": "-20250929-v1:0",
    "claude-opus-4-5": "-20251101-v1:0",
    "claude-opus-4-6": "-v1",
}
_DATED = re.compile(r"-\d{8}$")
_CLAUDE_ID = re.compile(r"(?:arn:.*/)?(?:([a-z-]+)\.)?anthropic\.(.+?)(?:-v\d+(?::\d+)?)?")


def is_bedrock_id(model: str) -> bool:
    return model.startswith("arn:") or _CLAUDE_ID.fullmatch(model) is not None


def bedrock_id(model: str, region: str | None) -> str:
    """A plain name as the region's inference profile, or with no region as the model behind every profile."""
    if is_bedrock_id(model):
        return model
    base = f"anthropic.{model}{_SUFFIXES.get(model, '-v1:0' if _DATED.search(model) else '')}"
    if region is None:
        return base
    return next((geo for start, geo in _PROFILES.items() if region.startswith(start)), "global") + f".{base}"


def plain_name(model: str) -> str:
    """Without a profile, a version or a date."""
    found = _CLAUDE_ID.fullmatch(model)
    return _DATED.sub("", found[2] if found else model)


def is_regional(model: str) -> bool:
    found = _CLAUDE_ID.fullmatch(model)
    return found is not None and found[1] != "global"
