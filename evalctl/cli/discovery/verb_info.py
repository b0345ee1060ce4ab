"""What `capabilities` says of verbs: of all in brief, or of one in full. Only those are imported."""

import re
from collections.abc import Sequence

from msgspec import UNSET, structs

from evalctl.cli.flags import GLOBAL, RUN
from evalctl.cli.parsing import meant
from evalctl.cli.registry import TOP_LEVEL, VERB_NAMES, family, load_verb, subcommands
from evalctl.cli.verb import UNIVERSAL_CODES, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.param import VerbParam
from evalctl.contract.version import CONTRACT_VERSION
from evalctl.payloads.discovery import BriefCapabilities, OptionInfo, VerbCapabilities, VerbDetail, VerbInfo

# The name that scripts written for upstream evalctl look for.
_ARGUMENTS = {RUN.label: "run-id"}
_END_OF_CLAUSE = re.compile(r", and |: |\.(?: |$)")


def named_verbs(words: Sequence[str]) -> list[Verb]:
    """The verb that `run` or `jobs list` names, or the subcommands of `jobs`."""
    top, *rest = " ".join(words).split()
    if top not in TOP_LEVEL:
        error = meant.unknown_verb(top)
        # What was meant may end in a flag, as `run --resume` does, and here only its verb can stand.
        raise error.amend(did_you_mean=(error.failure.did_you_mean or "").partition("--")[0].strip() or None)
    if not rest:
        return family(top)
    if (sub := " ".join(rest)) not in subcommands(top):
        raise meant.unknown_subcommand(top, sub)
    return [load_verb(f"{top} {sub}")]


def in_brief(named: list[Verb] | None) -> BriefCapabilities:
    """Every verb with the first clause of its summary, or else the named ones with all their flags."""
    verbs = named or list(map(load_verb, VERB_NAMES))
    if named:
        lines = {" ".join([v.name, *(param.usage for param in v.params)]): v.summary for v in verbs}
    else:
        lines = {verb.usage: _END_OF_CLAUSE.split(verb.summary)[0] for verb in verbs}
    return BriefCapabilities(
        contract_version=CONTRACT_VERSION,
        usage=lines,
        paid=tuple(verb.name for verb in verbs if verb.paid),
        flags_of_every_verb=tuple(flag.usage.strip("[]") for flag in GLOBAL),
        exits={str(int(exit)): exit.meaning for exit in Exit if exit <= Exit.GATE},
    )


def in_full(verbs: list[Verb]) -> VerbCapabilities:
    return VerbCapabilities(
        contract_version=CONTRACT_VERSION, verbs={verb.name: _detail(verb) for verb in verbs}
    )


def _detail(verb: Verb) -> VerbDetail:
    keys = (key for shape in verb.data_types() for key in shape.__struct_encode_fields__)
    return VerbDetail(
        **structs.asdict(verb_info([verb])),
        usage=verb.usage,
        details=verb.details,
        arguments={param.label: param.help for param in verb.params if not param.names},
        codes=tuple(sorted(code.value for code in codes_of([verb]))),
        data_keys=tuple(sorted(set(keys))),
    )


def verb_info(verbs: list[Verb]) -> VerbInfo:
    """Of one verb, or of some subcommands together."""
    params = list({param.label: param for verb in verbs for param in verb.params}.values())
    subs = tuple(sub for verb in verbs for sub in verb.name.split()[1:])
    return VerbInfo(
        description=" ".join(f"{verb.name}: {verb.summary}" if subs else verb.summary for verb in verbs),
        json=all(verb.data for verb in verbs),
        mutates=any(verb.mutates for verb in verbs),
        mutates_with=next((verb.mutates_with for verb in verbs if verb.mutates_with), UNSET),
        paid=any(verb.paid for verb in verbs),
        exit_codes=tuple(sorted({int(exit) for verb in verbs for exit in verb.exits})),
        args=_args(verbs[0], subs),
        flags=("--json", *(name for param in params for name in param.names)),
        options=tuple(_option_info(param) for param in params if param.names),
        mega_command=verbs[0].mega_command or UNSET,
        subcommands=subs or UNSET,
    )


def _args(first: Verb, subs: tuple[str, ...]) -> tuple[str, ...]:
    """The subcommands, or else the arguments. As in upstream evalctl, those of `add` follow it."""
    arguments = tuple(
        _ARGUMENTS.get(each.label, each.label.lower()) for each in first.params if not each.names
    )
    return subs if len(subs) > 1 and subs[0] != "add" else (*subs[:1], *arguments, *subs[1:])


def _option_info(param: VerbParam) -> OptionInfo:
    return OptionInfo(
        name=param.label,
        description=param.help,
        aliases=param.names[1:],
        value=param.value,
        choices=param.choices,
        repeatable=param.repeats,
    )


def codes_of(verbs: list[Verb]) -> set[Code]:
    return {code for verb in verbs for code in verb.codes + verb.reported_codes + UNIVERSAL_CODES}
