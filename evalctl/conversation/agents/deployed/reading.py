"""Reads an agent file, and names each of its faults by line. No message quotes what may be a credential."""

import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from evalctl.contract.commands import shell_operator
from evalctl.contract.credentials import ENV_PREFIX
from evalctl.contract.errors import invalid
from evalctl.contract.suggest import suggestion
from evalctl.conversation.agents.deployed.format import AgentFile, Word
from evalctl.conversation.agents.deployed.paths import is_path
from evalctl.conversation.agents.deployed.templates import (
    PROCESS_NAMES,
    TRIAL_NAMES,
    TURN_NAMES,
    fill_url,
    references,
    uses,
    variables,
)
from evalctl.conversation.agents.endpoint import FRAMING_HEADERS, HEADER_NAME, HEADER_VALUE
from evalctl.domain.world.values import as_text
from evalctl.files.document import Document, Keys
from evalctl.files.formats.yaml_reader import parse_yaml
from evalctl.files.shape import Flaw, flaws
from evalctl.files.text import read_text, unusable
from evalctl.models.connections import is_http_url

_NEED_START = ("env", "ready", "start_timeout", "process_per")
_QUOTED_VALUE = re.compile(r', not ".*', re.DOTALL)
_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_PLAIN_NAME = re.compile(r"[\w-]+", re.ASCII)
_ORIGIN = re.compile(r"[^/]*//[^/?#]*")


def read_agent_file(file: Path, shown: str) -> AgentFile:
    """The agent file, read and checked.

    In the result, `start` is a tuple of words, and every word, variable and header is text.
    """
    document = parse_yaml(read_text(file, shown), shown)
    if not isinstance(document.value, dict):
        raise unusable(shown, "An agent file is a map, with keys such as `protocol` and `url`.", 1)
    if "url" not in document.value and {"policy", "tools", "tasks"} & document.value.keys():
        raise unusable(
            shown, "This looks like a domain. --agent takes a file that says how to reach an agent.", 1
        )
    _refuse(document, _shape_flaws(document.value))
    spec = _as_written(msgspec.convert(document.value, AgentFile), document)
    checks = (_name_flaws, _url_flaws, _header_flaws, _protocol_flaws, _path_flaws, _start_flaws)
    _refuse(document, [*(flaw for check in checks for flaw in check(spec)), *_idle_keys(document.value)])
    return spec


def _refuse(document: Document, found: Iterable[Flaw]) -> None:
    if problems := [document.problem(*flaw) for flaw in found]:
        raise invalid(sorted(problems, key=lambda problem: problem.line or 0))


def _shape_flaws(written: dict[str, Any]) -> Iterator[Flaw]:
    """A slip such as `{Authorization:Bearer …}` makes a key of a credential, so no odd key is repeated."""
    for keys, message in flaws(written, AgentFile):
        if keys[:1] in (("headers",), ("env",)) and keys[1:] and not _PLAIN_NAME.fullmatch(str(keys[1])):
            yield keys[:1], "Write each entry as `NAME: value`, with a space after the colon."
        else:
            yield keys, _QUOTED_VALUE.sub(", not text.", message)


def _as_written(spec: AgentFile, document: Document) -> AgentFile:
    """`VERSION: 1.10` is not 1.1."""

    def text(keys: Keys, word: Word) -> str:
        return document.spelling(keys) or (str(word) if isinstance(word, float) else as_text(word))

    start = spec.start
    if isinstance(start, str):
        try:
            start = tuple(shlex.split(start)) or ("",)
        except ValueError as error:
            _refuse(document, [(("start",), f"{error}. Close it, or write the command as a list.")])
    return structs.replace(
        spec,
        start=start and tuple(text(("start", index), word) for index, word in enumerate(start)),
        env={name: text(("env", name), word) for name, word in spec.env.items()},
        headers={name: text(("headers", name), word) for name, word in spec.headers.items()},
    )


def templates_of(spec: AgentFile) -> list[tuple[Keys, Any, tuple[str, ...]]]:
    """Each value that is filled in: its place, the value, and the names that are known by then."""
    return [
        (("start",), list(spec.start or ()), PROCESS_NAMES),
        (("env",), spec.env, PROCESS_NAMES),
        (("ready",), spec.ready, ()),
        (("url",), spec.url, TRIAL_NAMES),
        (("headers",), spec.headers, TRIAL_NAMES),
        (("request",), spec.request, TURN_NAMES),
        (("open", "path"), spec.open and spec.open.path, TRIAL_NAMES),
        (("open", "request"), spec.open and spec.open.request, TRIAL_NAMES),
        (("open", "message"), spec.open and spec.open.message, TRIAL_NAMES),
    ]


def _name_flaws(spec: AgentFile) -> Iterator[Flaw]:
    for place, written, known in templates_of(spec):
        for keys, reference in references(written):
            if fault := _name_fault(reference, known, spec):
                yield (*place, *keys), fault


def _name_fault(reference: str, known: tuple[str, ...], spec: AgentFile) -> str | None:
    if reference.startswith(ENV_PREFIX):
        is_named = _VARIABLE.fullmatch(reference.removeprefix(ENV_PREFIX))
        return None if is_named else "Write a variable of the environment as ${env:NAME}."
    name = "context" if reference.startswith("context.") else reference
    if name == "port" and spec.start is None:
        return "$port is the port of a process that evalctl starts. Add `start`, or write the port."
    if name in known:
        return None
    if name in TURN_NAMES:
        return f"${name} has no value yet when this is filled in. Move it to `request`."
    # The rest of a password may follow a dollar sign, so the name is not repeated.
    advice = "Write ${env:NAME} for a variable of the environment, and $$ for a dollar sign."
    return f"evalctl has no value for a $name here.{suggestion(name, known)} {advice}"


def _url_flaws(spec: AgentFile) -> Iterator[Flaw]:
    origin = found[0] if (found := _ORIGIN.match(spec.url)) else ""
    if any(name != "port" and not name.startswith(ENV_PREFIX) for _, name in references(origin)):
        yield ("url",), "The host must be the same in every trial. Only $port and variables may be in it."
    elif not variables(spec.url) and not is_http_url(fill_url(spec.url, {"port": 1})):
        yield ("url",), "This is not a URL. Write it as http://HOST:PORT/PATH."
    for keys, path in ((("ready",), spec.ready), (("open", "path"), spec.open.path if spec.open else None)):
        if path is not None and not re.fullmatch(r"/(?!/)\S*", path):
            yield keys, "This is a path on the host of `url`. Start it with one slash."


def _header_flaws(spec: AgentFile) -> Iterator[Flaw]:
    for name, value in spec.headers.items():
        if not HEADER_NAME.fullmatch(name):
            yield ("headers",), "A header's name has only letters, digits and dashes. Write `Name: value`."
        elif name.lower() in FRAMING_HEADERS:
            yield ("headers", name), "This depends on each request's body. Leave it out."
        elif value and not HEADER_VALUE.fullmatch(str(value).strip()):
            yield ("headers", name), "A header's value is one line of printable ASCII."
        elif re.search(rf"\s{ENV_PREFIX}\w", str(value)):
            yield ("headers", name), "Inside text, a variable is written as in `Bearer ${env:TOKEN}`."


def _protocol_flaws(spec: AgentFile) -> Iterator[Flaw]:
    if spec.protocol != "chat":
        for key in ("reply", "stream"):
            if getattr(spec, key) is not None:
                yield (key,), f"The {spec.protocol} protocol says where the reply is. Remove this."
        if not isinstance(spec.request, dict | None):
            yield ("request",), f"This must be a map, of keys to add to what {spec.protocol} sends."
        return
    if spec.request is None:
        yield (), 'The chat protocol needs "request", such as {id: $session, text: $message}. Add it.'
    elif not uses(spec.request, "message", "messages"):
        yield ("request",), "The agent would never hear the caller. Put $message or $messages in this."
    if spec.reply is None:
        yield (), 'The chat protocol needs "reply", the path of the text in an answer. Add it.'


def _path_flaws(spec: AgentFile) -> Iterator[Flaw]:
    paths: list[tuple[Keys, str | None]] = [(("reply",), spec.reply), (("session",), spec.session)]
    if spec.open is not None:
        paths += [(("open", "reply"), spec.open.reply), (("open", "session"), spec.open.session)]
    if spec.stream is not None:
        paths += [(("stream", "where", path), path) for path in spec.stream.where]
    sends_id = spec.protocol == "a2a" or uses([written for _, written, _ in templates_of(spec)], "session")
    for keys, path in paths:
        if path is not None and not is_path(path):
            yield keys, "This is a path in the answer, such as answer.text, items[-1].id or [*].text."
        elif path is not None and keys in (("session",), ("open", "session")) and not sends_id:
            yield keys, "The id would never be sent back. Put $session in `url`, `headers` or `request`."


def _start_flaws(spec: AgentFile) -> Iterator[Flaw]:
    for name in spec.env:
        if not name or "=" in name or "\0" in name:
            yield ("env",), "A variable's name cannot be empty or hold `=`. Write `NAME: value`."
    for index, pattern in enumerate(spec.files):
        if Path(pattern).is_absolute():
            yield ("files", index), "Write this from the folder of the agent file."
    if spec.start is None:
        return
    program = str(spec.start[0])
    if not program:
        yield ("start",), "This names no program."
    elif re.match(r"\w+=", program) or shell_operator(spec.start):
        yield ("start",), 'No shell reads this. Put variables under `env`, or write [sh, -c, "COMMAND"].'
    is_told = uses([list(spec.start), spec.env], "port")
    if uses(spec.url, "port") and not is_told:
        yield ("start",), "The agent is never told its port. Put $port in this, or add `env: {PORT: $port}`."
    if is_told and not uses(spec.url, "port"):
        yield ("url",), "The agent is told to listen on $port. Write http://127.0.0.1:${port}/… here."


def _idle_keys(written: dict[str, Any]) -> Iterator[Flaw]:
    if written.get("start") is None:
        for key in filter(written.get, _NEED_START):
            yield (key,), "This is for a process that evalctl starts. Add `start`, or remove this."
