"""The credentials that a deployed agent is given, so that nothing which it sends back can store them."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise

from evalctl.contract.credentials import MASK, SECRET_NAME, mask_url, scrub
from evalctl.conversation.agents.deployed.format import AgentFile
from evalctl.conversation.agents.deployed.templates import fill_text, fill_url, references, variables
from evalctl.conversation.agents.exchange import SHORTEST_SECRET
from evalctl.domain.world.values import leaves
from evalctl.models.connections import secrets_in

_AUTHORIZATION = re.compile(r"\b(Bearer|Basic) [\w.~+/=-]{16,}", re.ASCII)
# As in `AUTH_MODE: disabled` and `author: customer`, whose names only look like those of credentials.
_WORDS = re.compile(r"[A-Za-z][a-z]{,14}( [A-Za-z][a-z]{,14})*")


class CredentialMask:
    """Masks credentials in an agent's replies, in its errors and in its log.

    Masking can change a grade, so a reply loses only what the file gives to the agent as a credential.
    """

    def __init__(self, spec: AgentFile) -> None:
        given = [value for value, _ in _credentials(spec)]
        inherited = [value for name, value in os.environ.items() if SECRET_NAME.search(name)]
        urls = [value for value in (*os.environ.values(), *map(str, spec.env.values())) if "://" in value]
        self._in_replies = {value for value in _long(given) if not _WORDS.fullmatch(value)}
        self._elsewhere = _long([*given, *inherited, *(each for url in urls for each in _in_url(url))])

    def reply(self, text: str) -> str:
        return scrub(text, self._in_replies)

    def output(self, text: str) -> str:
        """For a log or an error, where it also masks what only looks like a credential."""
        return _AUTHORIZATION.sub(rf"\1 {MASK}", mask_url(scrub(text, self._elsewhere)))


def holds_credential(spec: AgentFile) -> bool:
    """Whether one is written in the file itself."""
    written = _long([value for value, is_literal in _credentials(spec) if is_literal])
    return not all(map(_WORDS.fullmatch, written))


def _credentials(spec: AgentFile) -> Iterator[tuple[str, bool]]:
    """Each credential, and whether the file spells it out."""
    words = list(map(str, spec.start or ()))
    flags = [word.partition("=")[::2] for word in words if "=" in word]
    flags += [pair for pair in pairwise(words) if pair[0].startswith("-")]
    bodies = [spec.headers, spec.env, spec.request, spec.open and spec.open.request]
    named = [(str(keys[-1]), leaf) for body in bodies for keys, leaf in leaves(body) if keys] + flags
    for name, written in named:
        if isinstance(written, str) and SECRET_NAME.search(name):
            if not any(references(written)):
                value = fill_text(written, {})
                yield from ((each, True) for each in (value, *value.split()[-1:]))
            yield from ((os.environ.get(variable, ""), False) for variable in variables(written))
    for variable in variables([spec.url, words, bodies]):
        if SECRET_NAME.search(variable) or variable in variables(spec.headers):
            yield from ((part, False) for part in os.environ.get(variable, "").split()[-1:])
    for url in (spec.url, *map(str, spec.env.values())):
        yield from ((secret, not variables(url)) for secret in _in_url(fill_url(url, {"port": 1})))


def _in_url(url: str) -> list[str]:
    try:
        return secrets_in(url)
    except ValueError:
        return []


def _long(values: list[str]) -> set[str]:
    """A key of several lines is masked line by line."""
    lines = (line.strip() for value in values for line in value.splitlines())
    return {line for line in lines if len(line) >= SHORTEST_SECRET}
