"""Who took part in a run, in names that can be sent on: with no folder, no argument and no credential."""

import re
from pathlib import PurePosixPath

from evalctl.payloads.reading.sign_off import Party
from evalctl.runs.record import Participant

_VERSION_LENGTH = 12
_HOST = re.compile(r"(?i)(https?://)(?:[^/?#]*@)?([^/?#]*)")
_MODEL = re.compile(r"[\w-]+:[^/\s]\S*")
_SCRIPT = re.compile(r".+\.(?:py|sh|[cm]?[jt]s|ya?ml)(?::\w+)?")
_OVERLAY = " + overlay "


def party(who: Participant | None) -> Party | None:
    if who is None:
        return None
    name = short_name(who.spec)
    name += f" ({short_name(who.model)})" if who.model and who.model not in who.spec else ""
    return Party(name, who.digest[:_VERSION_LENGTH] if who.digest and who.has_version else None)


def short_name(spec: str) -> str:
    spec, _, overlay = spec.partition(_OVERLAY)
    return f"{_name(spec)} with {PurePosixPath(overlay).name}" if overlay else _name(spec)


def _name(spec: str) -> str:
    """Of a command line, only the program and its script: any other word could be a secret."""
    if url := _HOST.match(spec):
        return url[1] + url[2]
    if _MODEL.fullmatch(spec):
        return spec
    words = [word.strip("'\"") for word in spec.split()]
    scripts = [word for word in words if "=" not in word and _SCRIPT.fullmatch(word)]
    program = [word for word in words[:1] if "=" not in word and not (scripts and word.startswith("/"))]
    named = dict.fromkeys(PurePosixPath(word).name for word in (*program, *scripts[:1]))
    return " ".join(named) or "a command"
