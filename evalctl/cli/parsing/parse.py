"""From the words after `evalctl` to a verb and its values, or to an error that says what was meant."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from evalctl.cli.flags import GLOBAL, global_flags
from evalctl.cli.parsing import meant
from evalctl.cli.registry import TOP_LEVEL, load_verb, subcommands
from evalctl.cli.verb import Verb
from evalctl.contract.codes import Code
from evalctl.contract.commands import command_line
from evalctl.contract.credentials import mask_url
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.contract.param import VerbParam

HELP = ("--help", "-h")

# The texts given for each parameter, and the arguments that were left over.
_SortedWords = tuple[dict[str, Sequence[str]], list[str]]


def flags_of(verb: Verb | None) -> dict[str, VerbParam]:
    params = (*(verb.params if verb else ()), *global_flags(verb))
    return {name: param for param in params for name in param.names}


def flag_items(verb: Verb | None, words: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """Each flag with its value, read leniently, so that even a bad command is answered in the right style."""
    known, index = flags_of(verb), 0
    while index < len(words) and words[index] != "--":
        word, index = words[index], index + 1
        if word.startswith("-") and word != "-":
            name, equals, value = word.partition("=")
            param, following = known.get(name), words[index] if index < len(words) else None
            if equals or param is None or param.value is None or following is None:
                yield name, value if equals else None
            elif param.free_text or not (following.startswith("--") or following in known):
                index += 1
                yield name, following
            else:
                yield name, None


def verb_first(words: Sequence[str]) -> list[str]:
    """Global flags may also come before the verb. This moves them behind it."""
    known, index = flags_of(None), 0
    while index < len(words) and (param := known.get(words[index].partition("=")[0])):
        index += 2 if param.value and "=" not in words[index] else 1
    leading, rest = list(words[:index]), list(words[index:])
    length = 2 if len(rest) > 1 and rest[1] in subcommands(rest[0]) else 1
    return rest[:length] + leading + rest[length:]


def find_verb(words: Sequence[str]) -> tuple[Verb, Sequence[str]]:
    top = words[0] if words else ""
    if top not in TOP_LEVEL:
        error = meant.unknown_verb(top)
        raise error if top and top not in flags_of(None) else error.amend(message="No verb was given.")
    if not (subs := subcommands(top)):
        return load_verb(top), words[1:]
    if len(words) == 1 or words[1].startswith("-"):
        hint = f"Follow it with one of: {', '.join(subs)}."
        raise EvalctlError(
            Code.CASE_INVALID, f"`{top}` needs a subcommand.", hint, valid_values=tuple(sorted(subs))
        )
    if words[1] not in subs:
        raise meant.unknown_subcommand(top, words[1])
    return load_verb(f"{top} {words[1]}"), words[2:]


class ReadParams(Struct, frozen=True):
    """A verb's own parameters, as they were `given` and as parsed `values`, and the paths of --fields."""

    given: dict[str, Sequence[str]]
    values: dict[str, Any]
    fields: tuple[str, ...]


def read_params(verb: Verb, words: Sequence[str]) -> ReadParams:
    known = flags_of(verb)
    for name, value in flag_items(verb, words):
        if name not in known and name.startswith("--"):
            following = words[words.index(name) + 1 :] if name in words else ()
            raise meant.unknown_flag(verb, known, name, value or next(iter(following), None))
        if name in known and known[name].value and value is None:
            raise _misused(name, known[name])
    typed, surplus = read_plain_words(verb, words) or _read_with_typer(verb, words)
    given: dict[str, Sequence[str]] = {}
    values: dict[str, Any] = {}
    for param in (*verb.params, *GLOBAL):
        if texts := typed.get(param.field):
            if param.once and len(texts) > 1:
                raise bad_value(param.label, "this is given one at a time.", "Run the command once for each.")
            parsed = [_value(param, text) for text in texts]
            given[param.field] = texts if param.repeats else texts[-1:]
            values[param.field] = tuple(parsed) if param.repeats else parsed[-1]
        elif param.required:
            raise bad_value(param.label, f"`{verb.name}` needs this.", param.help)
    if surplus:
        message = f'`{verb.name}` has no use for the argument "{mask_url(surplus[0])}".'
        raise EvalctlError(
            Code.CASE_INVALID,
            message,
            f"Remove it. `{command_line(*verb.name.split(), '--help')}` shows the usage.",
        )
    shared = {param.field: values.pop(param.field) for param in GLOBAL if given.pop(param.field, None)}
    return ReadParams(given, values, _checked_fields(verb, values, shared))


def read_plain_words(verb: Verb, words: Sequence[str]) -> _SortedWords | None:
    """None unless each word is a whole switch or one argument. Such a command need not wait for typer."""
    switches = {name: param.field for name, param in flags_of(verb).items() if param.value is None}
    texts = [word for word in words if word not in switches]
    if any(text.startswith("-") for text in texts):
        return None
    typed: dict[str, Sequence[str]] = {switches[word]: ["True"] for word in words if word in switches}
    for param in verb.params:
        if texts and not param.names:
            typed[param.field], texts = (texts, []) if param.repeats else (texts[:1], texts[1:])
    return typed, texts


def _read_with_typer(verb: Verb, words: Sequence[str]) -> _SortedWords:
    from evalctl.cli.parsing.grammar import BadFlag, read_words

    known = flags_of(verb)
    try:
        typed, surplus = read_words(verb, words)
        return read_words(verb, list(_spread(known, words, len(surplus)))) if surplus else (typed, surplus)
    except BadFlag as bad:
        name = str(bad)
        raise (
            _misused(name, known[name]) if name in known else meant.unknown_flag(verb, known, name, None)
        ) from None


def with_latest_resolved(verb: Verb, params: ReadParams) -> ReadParams:
    """Done once, so that the handler and each command that it offers name the same run.

    A baseline depends on the later run, and what is `watched` may be a board, so handlers resolve those.
    """
    given, values = dict(params.given), dict(params.values)
    for param in verb.params:
        if param.value == "RUN" and param.field in given and param.field not in ("baseline", "watched"):
            from evalctl.runs.directory import resolve_latest

            flag = param.label if param.names else None
            given[param.field] = runs = tuple(resolve_latest(text, flag) for text in given[param.field])
            values[param.field] = runs if param.repeats else runs[0]
    return ReadParams(given, values, params.fields)


def _checked_fields(verb: Verb, given: dict[str, Any], shared: dict[str, Any]) -> tuple[str, ...]:
    """They are checked before the verb does anything, so that a typo never costs a paid run."""
    if "fields" not in shared:
        return ()
    from evalctl.contract.fields import FLAG, check_paths, has_path

    if "text" in shared:
        raise bad_value(FLAG, "this selects from the JSON answer, and --text gives none.", "Remove one.")
    if given.get("format", "json") != "json" and "out" not in given:
        raise bad_value(
            FLAG, f"--format {given['format']} prints a document, which has no fields.", "Remove one."
        )
    paths = tuple(dict.fromkeys(path for each in shared["fields"] for path in each))
    try:
        check_paths(paths, verb.data_types(given))
    except EvalctlError as error:
        path = error.failure.given
        for param in (
            each for each in verb.params if each.field in verb.data_with and each.field not in given
        ):
            if path and has_path(verb.data_types([param.field]), path):
                raise error.amend(
                    did_you_mean=None, hint=f"It is in the answer with {param.label}."
                ) from None
        raise
    return paths


def _spread(known: dict[str, VerbParam], words: Sequence[str], spare: int) -> Iterator[str]:
    """`--accept a b` as `--accept a --accept b`, for the first `spare` such words."""
    flag, has_value = "", False
    for word in words:
        if word.startswith("-"):
            name, equals, _ = word.partition("=")
            flag, has_value = name if name in known and known[name].spreads else "", bool(equals)
        elif flag and has_value and spare:
            spare -= 1
            yield flag
        else:
            has_value = True
        yield word


def _value(param: VerbParam, text: str) -> Any:
    if param.value is None:
        return True
    if not text.strip():
        raise bad_value(param.label, "the value is empty.", param.help)
    if param.choices and text not in param.choices:
        raise meant.unknown_value(param, text)
    return param.parse(param.label, text) if param.parse else text


def _misused(name: str, param: VerbParam) -> EvalctlError:
    if param.value is None:
        return bad_value(
            name, "this is a switch, and takes no value.", f"Write just {name}, or leave it out."
        )
    hint = f"Write {name} {'|'.join(param.choices) or param.value}."
    return bad_value(name, "a value is needed.", hint).amend(requires_value=True)
