"""What may come next on a command line, from the verbs' declarations. The scripts in shells/ ask this."""

import re
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from evalctl.cli.parsing import parse
from evalctl.cli.registry import TOP_LEVEL, family, subcommands
from evalctl.cli.verb import Verb
from evalctl.contract.errors import EvalctlError
from evalctl.contract.param import VerbParam
from evalctl.examples import EXAMPLES
from evalctl.payloads.discovery import Candidate


def script(shell: str) -> str:
    return (files("evalctl.cli.discovery") / "shells" / f"evalctl.{shell}").read_text(encoding="utf-8")


def candidates(line: str) -> list[Candidate]:
    """Every whole word that the end of `line` may become. With none, a shell offers files."""
    *before, typed = _words(line)
    if not before:
        return []
    offers = _offers(parse.verb_first(before[1:]), typed)
    # A line of the answer holds one word, so a folder with a control character in its name is left out.
    return [offer for offer in offers if offer.word.startswith(typed) and offer.word.isprintable()]


def as_lines(shell: str, line: str, offers: Iterable[Candidate]) -> str:
    """The candidates as that shell's script reads them."""
    if shell == "fish":
        return "\n".join(f"{offer.word}\t{offer.description}" for offer in offers)
    if shell == "zsh":
        return "\n".join(
            ":".join(re.sub(r"[\\:]", r"\\\g<0>", part) for part in (offer.word, offer.description) if part)
            for offer in offers
        )
    # bash inserts a word as it is given, in place of what follows the last = or : that was typed.
    kept = len(re.sub(r"[^=:]*$", "", _words(line)[-1]))
    return "\n".join(re.sub(r"[^\w@%+=:,./-]", r"\\\g<0>", offer.word[kept:]) for offer in offers)


def _words(line: str) -> list[str]:
    """The last word is the one being typed: it may be empty, or inside a quote that is still open."""
    for ending in ("", "'", '"'):
        with suppress(ValueError):
            *before, last = shlex.split(f"{line}_{ending}")
            return [*before, last[:-1]]
    raise AssertionError("One of the endings closes any line.")


def _offers(words: Sequence[str], typed: str) -> list[Candidate]:
    verb, rest = None, words
    with suppress(EvalctlError):
        verb, rest = parse.find_verb(words)
    known = parse.flags_of(verb)
    arguments, awaited, flags_ended = _read(rest, known)
    if awaited is not None:
        return _values(awaited)
    if typed.startswith("-") and not flags_ended:
        name, equals, _ = typed.partition("=")
        if equals and name in known:
            return [Candidate(f"{name}={value.word}", value.description) for value in _values(known[name])]
        return [Candidate(name, param.help) for name, param in known.items()]
    return _verbs(arguments, typed) if verb is None else _argument(verb, arguments, typed)


def _read(words: Sequence[str], known: dict[str, VerbParam]) -> tuple[list[str], VerbParam | None, bool]:
    """The arguments so far, the flag that still waits for its value, and whether `--` has ended the flags."""
    arguments: list[str] = []
    awaited = None
    for index, word in enumerate(words):
        if awaited is not None:
            awaited = None
        elif word == "--":
            return [*arguments, *words[index + 1 :]], None, True
        elif word in known and known[word].value:
            awaited = known[word]
        elif not word.startswith("-"):
            arguments.append(word)
    return arguments, awaited, False


def _verbs(before: Sequence[str], typed: str) -> list[Candidate]:
    if not before:
        return [Candidate(top, _summary(top)) for top in TOP_LEVEL if top.startswith(typed)]
    if len(before) == 1 and subcommands(before[0]):
        return [Candidate(verb.name.split()[1], verb.summary) for verb in family(before[0])]
    return []


def _summary(top: str) -> str:
    return ", ".join(subcommands(top)) or family(top)[0].summary


def _argument(verb: Verb, before: Sequence[str], typed: str) -> list[Candidate]:
    if verb.name == "capabilities":
        return _verbs(before, typed)
    params, position = [param for param in verb.params if not param.names], len(before)
    if position < len(params):
        return _values(params[position])
    return _values(params[-1]) if params and params[-1].repeats else []


def _values(param: VerbParam) -> list[Candidate]:
    """A parameter's choices, or what exists here of the kind that its placeholder names."""
    if param.value == "SUITE":
        from evalctl.workflows.opening import suite_names

        names = (*suite_names(), *suite_names(Path()), *(f"examples/{name}" for name in EXAMPLES))
        return [Candidate(name) for name in dict.fromkeys(names)]
    if param.value in ("RUN", "OLD", "NEW"):
        from evalctl.runs.directory import LATEST, run_ids

        ids = run_ids()
        return [Candidate(id) for id in dict.fromkeys([*ids, LATEST] if ids else [])]
    if param.value == "VERB":
        from evalctl.cli.discovery.schemas import schema_names

        return [Candidate(name) for name in schema_names()]
    return [Candidate(choice) for choice in param.choices]
