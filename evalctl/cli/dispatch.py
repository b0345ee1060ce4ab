"""One invocation, from its words to its exit code. Every way that it can end is declared."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TextIO

from evalctl.cli.discovery.overview import family_overview, overview
from evalctl.cli.failures import as_error
from evalctl.cli.parsing import parse
from evalctl.cli.parsing.correct import corrected_command
from evalctl.cli.registry import subcommands
from evalctl.cli.respond import Responder
from evalctl.cli.verb import Invocation, Verb
from evalctl.contract.codes import Code, Exit, ExitStyle
from evalctl.contract.errors import EvalctlError, Interrupted, storage_failed
from evalctl.contract.paging import Paging
from evalctl.contract.suggest import unknown
from evalctl.contract.version import TOOL_VERSION

EXIT_STYLE_VARIABLE = "EVALCTL_EXIT_STYLE"


class _Dispatcher:
    """Finds the verb that some words name, calls it, and answers in the style that they ask for."""

    def __init__(self, argv: Sequence[str], out: TextIO) -> None:
        self.words = parse.verb_first(argv)
        self.verb: Verb | None = None
        with suppress(EvalctlError):
            self.verb = parse.find_verb(self.words)[0]
        self.flags = dict(parse.flag_items(self.verb, self.words))
        self.style_name = self.flags.get("--exit-style") or os.environ.get(EXIT_STYLE_VARIABLE) or "default"
        self.style: ExitStyle = "grep" if self.style_name == "grep" else "default"
        self.color = "--no-color" not in self.flags and not os.environ.get("NO_COLOR")
        self.wants_envelope = "--json" in self.flags or "--fields" in self.flags
        asked_for_json = self.wants_envelope or self.flags.get("--format") == "json"
        speaks_protocol = self.verb is not None and self.verb.speaks_protocol
        as_json = asked_for_json or not ("--text" in self.flags or out.isatty() or speaks_protocol)
        self.responder = Responder(out, as_json=as_json, color=self.color)

    def answer(self) -> int:
        if (text := self._plain_text()) is not None:
            self.responder.print(text)
            return 0
        verb, words = parse.find_verb(self.words)
        params = parse.with_latest_resolved(verb, parse.read_params(verb, words))
        if self.style_name != self.style:
            message = f'{EXIT_STYLE_VARIABLE} is "{self.style_name}", which is not an exit style.'
            raise unknown(Code.CASE_INVALID, message, self.style_name, ["default", "grep"])
        values = dict(params.values)
        paging = Paging(values.pop("limit", None), values.pop("cursor", None))
        invocation = Invocation(
            verb=verb,
            given=params.given,
            paging=paging,
            json=self.wants_envelope,
            color=self.color,
            fields=params.fields,
        )
        try:
            answer = verb.handle(invocation, **values)
        except OSError as error:
            raise storage_failed(error) from error
        respond = partial(self.responder.answer, invocation, answer)
        if answer.goes_on is None:
            respond()
        else:
            answer.goes_on(respond)
        return answer.exit.styled(self.style)

    def fail(self, error: EvalctlError) -> int:
        failure = error.failure
        exit = Exit(failure.exit_code)
        # For the verbs that judge a suite, an invalid one is their verdict, not a failure to reach one.
        is_verdict = self.verb is not None and self.verb.judges_suite and bool(failure.problems)
        number = int(exit) if is_verdict else exit.styled(self.style)
        param = parse.flags_of(self.verb).get(failure.flag or "")
        corrected = failure.corrected_command or corrected_command(
            failure, self.words, param.names if param else ()
        )
        self.responder.fail(error.amend(exit_code=number, corrected_command=corrected).failure)
        return number

    def _plain_text(self) -> str | None:
        wants_help = any(flag in self.flags for flag in parse.HELP)
        if self.verb is not None and wants_help:
            from evalctl.cli.parsing.grammar import verb_help

            return verb_help(self.verb)
        if self.verb is not None:
            return None
        if self.words and subcommands(self.words[0]):
            return family_overview(self.words[0]) if wants_help else None
        if self.words[:1] == ["help"] or (wants_help and self.words[0].startswith("-")):
            return overview()
        if "--version" in self.flags and self.words[0].startswith("-"):
            return TOOL_VERSION
        return overview() if not self.words and self.style == "default" else None


def dispatch(argv: Sequence[str], out: TextIO, ready: Callable[[], None] = lambda: None) -> int:
    """`ready` is called as soon as an interruption can be answered."""
    dispatcher = _Dispatcher(argv, out)
    try:
        ready()
        return dispatcher.answer()
    except BrokenPipeError:
        raise
    except (Exception, Interrupted) as fault:  # noqa: BLE001 (a script must get an envelope)
        return dispatcher.fail(as_error(fault))
