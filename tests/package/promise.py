"""What a program may rely on, as the code has it today. goldens/promise.json holds what was released.

The promise maps each subject, such as a flag or a key, to its terms. A term that starts with `+` is given to
callers, and may never go. One that starts with `!` is asked of them, and a subject may never gain one.
"""

import inspect
import json
import typing
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from types import NoneType, UnionType

import msgspec

import evalctl
from evalctl.cli.discovery.capabilities import ENV_VARS, FEATURES
from evalctl.cli.parsing import parse
from evalctl.cli.registry import VERB_NAMES, load_verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.envelope import Envelope
from tests import schemas

PINNED = Path(__file__).parents[2] / "goldens/promise.json"
# Only evalctl calls these.
_OUR_CALLS = ("EvalctlError", "EvalctlError.amend", "Results", "Session")
_FILES_READ = ("domain.yaml", "suite.json", "cases.jsonl", "models.yaml")
_FILES_WRITTEN = ("results.json", "transcript.json", "leaderboard.json")


def today():
    promise = defaultdict(set)
    for subject, *terms in (*_command_line(), *_documents(), *_python()):
        promise[subject].update(terms)
    return dict(promise)


def pinned():
    stored = json.loads(PINNED.read_bytes()) if PINNED.exists() else {}
    return {subject: set(terms) for subject, terms in stored.items()}


def breaches(old, new):
    """Each way in which a program that was written against `old` could fail on `new`."""
    found = []
    for subject, terms in old.items():
        if subject not in new:
            found.append(f"{subject} is gone")
            continue
        found += [f"{subject} lost: {term[1:]}" for term in terms - new[subject] if term[0] == "+"]
        found += [f"{subject} gained: {term[1:]}" for term in new[subject] - terms if term[0] == "!"]
    return sorted(found)


def extended(old, new):
    """`old` with all that `new` adds to it. A breach stays one."""
    promise = new | old
    for subject in old.keys() & new.keys():
        given = {term for term in old[subject] | new[subject] if term[0] == "+"}
        promise[subject] = given | (old[subject] & new[subject])
    return promise


def as_text(promise):
    """One subject a line, so that a change reads well as a diff."""
    lines = (f"{json.dumps(subject)}: {json.dumps(sorted(promise[subject]))}" for subject in sorted(promise))
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _command_line():
    yield from ((f"environment {name}",) for name in ENV_VARS)
    yield from ((f"feature {name}",) for name in FEATURES)
    for exit in Exit:
        yield f"exit {exit.name}", f"+is {int(exit)}", f"+is {exit.styled('grep')} in grep style"
    for code in Code:
        yield f"code {code.value}", f"+shows in {code.surface}", f"+exit {code.exit and int(code.exit)}"
    for verb in map(load_verb, VERB_NAMES):
        subject = f"evalctl {verb.name}"
        yield subject, *["!can cost money"] * verb.paid, *["!writes files"] * verb.mutates
        for name, param in parse.flags_of(verb).items():
            yield f"{subject} {name}", *_parameter(param), *[f"+means {param.label}"] * (name != param.label)
            yield subject, *[f"!needs {param.label}"] * param.required
        for number, param in enumerate((param for param in verb.params if not param.names), 1):
            yield f"{subject} argument {number}", *_parameter(param)
            yield subject, *[f"!needs argument {number}"] * param.required


def _parameter(param):
    yield "+takes a value" if param.value else "+is a switch"
    yield from ["+repeats"] * param.repeats + ["!takes only its choices"] * bool(param.choices)
    yield from (f"+choice {choice}" for choice in param.choices)


def _documents():
    shapes = [(f"data of {name}: ", shape) for name in VERB_NAMES for shape in load_verb(name).data_types()]
    for subject, shape in [("envelope: ", Envelope), *shapes]:
        yield from _keys(subject, msgspec.json.schema(shape), is_input=False)
    for name in _FILES_READ + _FILES_WRITTEN:
        yield from _keys(f"file {name}: ", schemas.FILE_SCHEMAS[name](), is_input=name in _FILES_READ)


def _keys(root, schema, *, is_input):
    """One more type is a gift in what evalctl reads, and a burden in what it writes."""

    def walk(path, node, within, is_alternative=False):
        if reference := node.get("$ref"):
            if reference not in within:
                named = schema["$defs"][reference.split("/")[-1]]
                yield from walk(path, named, (*within, reference), is_alternative)
            return
        for option in node.get("anyOf", ()):
            yield from walk(path, option, within, any(o.get("type") == "string" for o in node["anyOf"]))
        yield path, *(f"+value {value}" for value in node.get("enum", ()))
        if "anyOf" not in node:
            kind = node.get("type", "one of its values" if "enum" in node else "anything")
            yield path, f"+takes {kind}" if is_input else f"!may be {kind}"
        for key, child in node.get("properties", {}).items():
            yield from walk(f"{path}.{key}", child, within)
            if key in node.get("required", ()):
                # Whoever writes the text is asked for no key of an object that may stand in its place.
                asker = f"{path} as an object" if is_alternative else path
                yield (asker, f"!needs {key}") if is_input else (f"{path}.{key}", "+is always there")
        for step, child in (("[]", node.get("items")), (".*", node.get("additionalProperties"))):
            if isinstance(child, dict):
                yield from walk(path + step, child, within)
        for index, child in enumerate(node.get("prefixItems", ())):
            yield from walk(f"{path}[{index}]", child, within)

    return walk(root, schema, ())


def _python():
    for name in evalctl.__all__:
        value, subject = getattr(evalctl, name), f"python {name}"
        if inspect.isfunction(value):
            yield from _call(subject, value)
        elif inspect.isclass(value):
            yield from _class(subject, value)
        else:
            yield from _output(subject, value)


def _class(subject, cls):
    yield subject, *(f"+is a {base.__name__}" for base in cls.__mro__ if base.__module__ == "builtins")
    if issubclass(cls, msgspec.Struct) and cls.__name__ not in _OUR_CALLS:
        yield from _arguments(subject, cls)
    yield from _attributes(subject, cls, (cls,))
    ours = [base for base in reversed(cls.__mro__) if base.__module__.startswith("evalctl.")]
    for name, member in {name: member for base in ours for name, member in vars(base).items()}.items():
        if name.startswith("_") or f"{cls.__name__}.{name}" in _OUR_CALLS:
            continue
        if isinstance(member, property | cached_property):
            getter = member.fget if isinstance(member, property) else member.func
            yield from _output(f"{subject}.{name}", typing.get_type_hints(getter)["return"])
        elif inspect.isfunction(member):
            yield from _call(f"{subject}.{name}", member)


def _call(subject, function):
    yield subject, "+is awaited" if inspect.iscoroutinefunction(function) else "+is called"
    yield from _arguments(subject, function)
    yield from _output(f"{subject}()", typing.get_type_hints(function)["return"])


def _arguments(subject, function):
    hints = typing.get_type_hints(function)
    params = (param for param in inspect.signature(function).parameters.values() if param.name != "self")
    for number, param in enumerate(params, 1):
        argument = f"{subject}({param.name})"
        yield argument, *(f"+takes {_spelled(option)}" for option in _options(hints[param.name]))
        yield argument, *[f"+is argument {number}"] * (param.kind is not param.KEYWORD_ONLY)
        yield argument, *["+is a keyword"] * (param.kind is not param.POSITIONAL_ONLY)
        if param.default is param.empty:
            yield subject, f"!needs {param.name}"
        else:
            yield argument, f"+defaults to {param.default!r}"


def _output(subject, hint, within=()):
    """A value that evalctl hands over, with whatever can be reached through it."""
    for option in _options(hint):
        yield subject, f"+value {option}" if isinstance(option, str) else f"!may be {_spelled(option)}"
        if _is_private(option) and option not in within:
            yield from _attributes(subject, option, (*within, option))
        items = [item for item in typing.get_args(option) if item is not ...]
        for index, item in enumerate(items):
            yield from _output(f"{subject}[{index if len(items) > 1 else ''}]", item, within)


def _attributes(subject, cls, within):
    for name, hint in typing.get_type_hints(cls).items():
        if not name.startswith("_"):
            yield from _output(f"{subject}.{name}", hint, within)


def _options(hint):
    """The members of a union, with each value of a Literal as one."""
    if typing.get_origin(hint) in (typing.Union, UnionType, typing.Literal):
        return [option for member in typing.get_args(hint) for option in _options(member)]
    return [hint]


def _is_private(hint):
    return (
        inspect.isclass(hint) and hint.__module__.startswith("evalctl.") and hint.__name__ not in dir(evalctl)
    )


def _spelled(hint):
    """The name of a private class is no part of the promise, though its attributes are."""
    if _is_private(hint):
        return "an object"
    return "None" if hint is NoneType else getattr(hint, "__name__", repr(hint))
