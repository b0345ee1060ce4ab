"""The errors for a verb, a flag or a value that does not exist, with what was probably meant.

A typo is mended by likeness. A word that other tools use is looked up here, since its nearest spelling
means something else: `list` is no `lint`, and `runs` no `run`.
"""

from collections.abc import Iterable, Mapping

from evalctl.cli.flags import GLOBAL
from evalctl.cli.registry import TOP_LEVEL, VERB_NAMES, load_verb, subcommands
from evalctl.cli.verb import Verb
from evalctl.contract.codes import Code
from evalctl.contract.commands import command_line
from evalctl.contract.errors import EvalctlError
from evalctl.contract.param import VerbParam
from evalctl.contract.suggest import unknown

# What exists, and the other words for it.
_VERBS = {
    "jobs list": "list ls runs ps",
    "jobs prune": "prune clean gc",
    "jobs get": "get",
    "suite list": "suites",
    "case list": "cases tasks",
    "run --resume": "resume continue",
    "run": "eval test",
    "plan": "dry-run estimate",
    "compare": "diff",
    "report": "results summary",
    "replay --failed": "retry rerun",
    "validate": "check",
    "cancel": "stop kill",
    "robot-docs guide": "guide docs",
    "--version": "version",
}
_SUBCOMMANDS = {
    "list": "ls",
    "get": "show status info",
    "prune": "rm delete remove clean",
    "add": "new create",
}
_FLAGS = {
    "--tasks": "--case --cases --task --only --filter",
    "--jobs": "--parallel --workers -j",
    "--trials": "--repeat --repeats --epochs",
    "--out": "--output",
    "--detach": "--background --async",
    "--max-cost": "--budget",
    "--fail-under": "--threshold",
}
_VALUES = {"markdown": "md", "junit": "xml"}


def unknown_verb(word: str) -> EvalctlError:
    error = unknown(Code.UNKNOWN_COMMAND, f'There is no verb "{word}".', word, TOP_LEVEL)
    error = _with_synonym(error, _VERBS, _VERBS)
    if error.failure.did_you_mean == "jobs list":
        return error.amend(hint=f"{error.hint} `suite list` and `case list` list what there is to run.")
    return error if error.failure.did_you_mean else error.amend(hint="`evalctl --help` lists the verbs.")


def unknown_subcommand(top: str, word: str) -> EvalctlError:
    subs, message = subcommands(top), f'`{top}` has no subcommand "{word}".'
    error = unknown(Code.UNKNOWN_SUBCOMMAND, message, word, subs, "" if subs else f"Name `{top}` alone.")
    return _with_synonym(error, _SUBCOMMANDS, subs)


def unknown_value(param: VerbParam, text: str) -> EvalctlError:
    message = f'{param.label}: "{text}" is not one of its values.'
    error = unknown(Code.CASE_INVALID, message, text, param.choices, flag=param.label)
    return _with_synonym(error, _VALUES, param.choices)


def unknown_flag(verb: Verb, known: Mapping[str, VerbParam], name: str, value: str | None) -> EvalctlError:
    """`known` are the verb's flags by name, and `value` is the word after this one."""
    long = [flag for flag in known if flag.startswith("--")]
    error = unknown(Code.UNKNOWN_FLAG, f"`{verb.name}` has no flag {name}.", name, long, flag=name)
    if hint := _other_way(verb, name, value):
        return error.amend(did_you_mean=None, hint=hint)
    arguments = [param.label for param in verb.params if not param.names]
    if (label := name.removeprefix("--").removesuffix("-id").upper()) in arguments:
        hint = f"{label} is an argument, so give it with no flag: `evalctl {verb.usage}`."
        return error.amend(did_you_mean=label if label == arguments[-1] else None, hint=hint)
    if name == "--dry-run" and verb.name == "run":
        return error.amend(did_you_mean="plan", hint="`evalctl plan` takes the same flags, and runs nothing.")
    close = _with_synonym(error, _FLAGS, long).failure.did_you_mean
    is_same_word = close is not None and (
        name in _FLAGS.get(close, "").split() or close.rstrip("s") == name.rstrip("s")
    )
    if not is_same_word and (owners := _verbs_with(name)):  # Then it is no typo.
        return error.amend(did_you_mean=None, hint=f"It is a flag of {', '.join(owners)}.")
    if close is None:
        return error.amend(hint=f"`{command_line(*verb.name.split(), '--help')}` lists its flags.")
    return error.amend(requires_value=known[close].value is not None)


def _other_way(verb: Verb, name: str, value: str | None) -> str | None:
    """How the verb gives what the flag asks for, where that is not by another flag."""
    if any(name in each.names for each in GLOBAL):
        return f"It only prints text, so leave {name} out."
    if name == "--format" and verb.data:
        if value in ("json", "text"):
            return f"Write --{value}."
        if any(param.field in ("run_id", "run") for param in verb.params):
            return "Remove it. `evalctl report RUN --format FORMAT` gives a finished run in each format."
    return None


def _verbs_with(flag: str) -> list[str]:
    return [name for name in VERB_NAMES if any(flag in param.names for param in load_verb(name).params)]


def _with_synonym(error: EvalctlError, synonyms: Mapping[str, str], valid: Iterable[str]) -> EvalctlError:
    for name in valid:
        if (error.failure.given or "").lower() in synonyms.get(name, "").split():
            return error.amend(did_you_mean=name, hint=f'Did you mean "{name}"?')
    return error
