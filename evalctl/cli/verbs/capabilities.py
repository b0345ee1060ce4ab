"""The verb `capabilities`."""

from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code
from evalctl.contract.commands import Command
from evalctl.contract.param import argument, flag

_AFTER_BRIEF = (
    Command("evalctl capabilities run --json", "Get any one verb's flags, codes and keys of data."),
    Command("evalctl suite list --json", "Find the suites. A RUN is an id, a directory, or `latest`."),
    Command(
        "evalctl robot-docs guide", "Read the workflow. After a run, `report latest --brief` sums it up."
    ),
)


def _handle(invocation: Invocation, words: tuple[str, ...] = (), brief: bool = False) -> Answer:
    from evalctl.cli.discovery import verb_info

    named = verb_info.named_verbs(words) if words else None
    if brief:
        return Answer(data=verb_info.in_brief(named), commands=() if named else _AFTER_BRIEF)
    if named:
        return Answer(data=verb_info.in_full(named))
    from evalctl.cli.discovery.capabilities import capabilities

    return Answer(data=capabilities())


VERB = Verb(
    name="capabilities",
    summary="Describe every verb, flag, code and exit, for a program to read.",
    params=(
        argument("VERB", field="words", repeats=True, help="Only this verb or subcommand, as in jobs list."),
        flag("--brief", help="One line for each verb, in under 6 KB. With a VERB, the line has its flags."),
    ),
    handle=_handle,
    data=(
        "payloads.discovery:Capabilities",
        "payloads.discovery:BriefCapabilities",
        "payloads.discovery:VerbCapabilities",
    ),
    data_with={"brief": "BriefCapabilities", "words": "VerbCapabilities"},
    codes=(Code.UNKNOWN_COMMAND, Code.UNKNOWN_SUBCOMMAND),
)
