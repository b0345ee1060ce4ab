"""A verb's declaration as a typer command: the one file that knows typer, and its private click."""

from collections.abc import Sequence

from typer._click.exceptions import BadOptionUsage, NoSuchOption
from typer.core import TyperArgument, TyperCommand, TyperOption

from evalctl.cli.flags import global_flags
from evalctl.cli.verb import Verb
from evalctl.contract.param import VerbParam


class BadFlag(Exception):
    """A flag that is unknown, lacks its value, or is a switch with a value. Its text is the flag's name."""


def read_words(verb: Verb, words: Sequence[str]) -> tuple[dict[str, Sequence[str]], list[str]]:
    """Every text given for each parameter, and the arguments that were left over."""
    try:
        context = _command(verb).make_context(f"evalctl {verb.name}", list(words))
    except (NoSuchOption, BadOptionUsage) as error:
        raise BadFlag(error.option_name) from None
    given: dict[str, Sequence[str]] = {
        field: list(value) if isinstance(value, tuple | list) else [str(value)]
        for field, value in context.params.items()
        if value not in (None, False, (), [])
    }
    return given, context.args


def verb_help(verb: Verb) -> str:
    command = _command(verb)
    return command.get_help(
        command.context_class(command, info_name=f"evalctl {verb.name}", terminal_width=100)
    )


def _command(verb: Verb) -> TyperCommand:
    return TyperCommand(
        verb.name,
        params=[_parameter(param) for param in (*verb.params, *global_flags(verb))],
        help=f"{verb.summary}\n\n{verb.details}".strip(),
        epilog="Exits: " + "; ".join(f"{int(exit)} {exit.meaning}" for exit in verb.exits) + ".",
        options_metavar="[FLAGS]",
        add_help_option=False,
        rich_markup_mode=None,
        context_settings={"allow_extra_args": True},
    )


def _parameter(param: VerbParam) -> TyperArgument | TyperOption:
    if not param.names:
        return TyperArgument(
            param_decls=[param.field],
            nargs=-1 if param.repeats else 1,
            metavar=param.usage,
            help=param.help,
        )
    return TyperOption(
        param_decls=[param.field, *param.names],
        is_flag=True if param.value is None else None,
        default=False if param.value is None else None,
        multiple=param.value is not None,
        metavar="|".join(param.choices) or param.value,
        help=param.help + (" Repeatable." if param.repeats else ""),
    )
