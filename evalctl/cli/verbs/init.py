"""The verb `init`."""

from pathlib import Path
from typing import Any

from evalctl.cli import run_flags
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.commands import Command, command_line, path_word
from evalctl.contract.errors import bad_value
from evalctl.contract.param import flag
from evalctl.examples import EXAMPLES, SAMPLE
from evalctl.models.options import PriceOptions, ProviderOptions


def _handle(
    invocation: Invocation, example: str | None = None, force: bool = False, **drafting: Any
) -> Answer:
    if drafting and example is not None:
        hint = "Leave out --example to draft a domain, or the other flags to copy the example."
        raise bad_value("--example", "an example is copied as it is, into evals/suites.", hint)
    return _draft(invocation, force=force, **drafting) if drafting else _copy(example, force)


def _draft(invocation: Invocation, **given: Any) -> Answer:
    from evalctl.workflows.authoring.draft import DraftOptions, draft_domain

    def rerun(folder: str) -> str:
        return invocation.again(openapi=None, include=None, force=None, out=folder)

    data, notices = draft_domain(DraftOptions(**given), rerun)
    folder = path_word(data.suite_dir)
    commands = [Command(command_line("validate", folder, "--strict", "--json"), "Check that it is ready.")]
    if data.pending_count:
        commands.insert(0, Command(command_line("review", folder, "--json"), "List what awaits review."))
    if data.dry_run and data.files:
        commands = [Command(invocation.again(dry_run=False), "Write the draft.")]
    if is_partial := any(step and step.failed_count for step in (data.sop, data.transcripts)):
        commands.insert(0, Command(rerun(data.suite_dir), "Draft what is missing, and pay only for that."))
    return Answer(
        data=data,
        notices=notices,
        commands=commands,
        exit=Exit.TRANSIENT if is_partial else Exit.OK,
        drawn_by="authoring:show_draft",
    )


def _copy(example: str | None, force: bool) -> Answer:
    from evalctl.workflows.authoring.init import initialise

    data = initialise(example, force)
    # A suite is looked for as a path first, so a directory of the same name would win.
    suite = data.suite_dir if Path(data.suite).exists() else data.suite
    agents = (f"{data.suite_dir}/{name}" for name in ("deployed/agent.yaml", "agents/careful.py"))
    agent = next((path for path in agents if path in data.files), None)
    commands = _for_domain(suite, agent) if agent else _for_workspace(suite)
    return Answer(data=data, commands=commands, drawn_by="listings:show_init")


def _for_domain(suite: str, agent: str) -> list[Command]:
    run = command_line("run", suite, "--agent", agent, "--user", "scripted", "--json")
    return [
        Command(command_line("lint", suite, "--json"), "Prove that every task can be solved."),
        Command(run, "Run the agent that comes with it."),
    ]


def _for_workspace(suite: str) -> list[Command]:
    consent = run_flags.acknowledgment_advice("once you have read its suite.json")
    return [
        Command(command_line("validate", suite, "--json"), "Check its files."),
        Command(command_line("run", suite, "--json"), f"Run it.{consent}"),
    ]


VERB = Verb(
    name="init",
    summary="Write a sample suite or a bundled example, or draft a domain from your own documents.",
    details=(
        f"With no flag it writes {SAMPLE}, and refuses an evals/ that holds more than runs. "
        "--openapi starts a domain, and --sop and --transcripts add to one, in that order. "
        "Only those two call a model and cost money. They exit 4 if a source got no usable answer."
    ),
    params=(
        flag("--example", value="NAME", choices=EXAMPLES, help="The example to copy."),
        flag(
            "--openapi",
            value="FILE",
            help="Draft tables and tools from an OpenAPI 3 or Swagger 2 file. No model is called.",
        ),
        flag(
            "--include",
            value="PATTERN",
            repeats=True,
            help="Draft only the operations with this tag, path or operation id. * stands for any text.",
        ),
        flag("--sop", value="FILE", help="Draft invariants from a written procedure."),
        flag(
            "--transcripts",
            value="PATH",
            help="Draft a task from this transcript, or from each one in this directory.",
        ),
        flag(
            "--out",
            "-o",
            value="DIR",
            help="The draft's folder. The default is evals/suites/<name>, or the project's only domain.",
        ),
        flag("--force", help="Let an example or --openapi replace the suite of that name, and nothing else."),
        flag("--dry-run", help="Say what a draft would cost and write, and stop."),
        flag(
            "--model",
            "-m",
            value="MODEL",
            help="The drafter: a Claude model's name (default claude-opus-5-5), openai:MODEL or bedrock:ID.",
        ),
        *run_flags.of(ProviderOptions, PriceOptions),
    ),
    handle=_handle,
    data=("payloads.authoring:InitData", "payloads.drafting:DraftData"),
    codes=(
        Code.RUN_CONFLICT,
        Code.INIT_UNWRITABLE,
        Code.SUITE_NOT_FOUND,
        Code.SCHEMA_VIOLATION,
        Code.SUITE_SUSPECT,
        Code.DRAFT_PARTIAL,
        Code.DRAFT_LARGE,
        Code.DRAFTER_UNAVAILABLE,
        Code.DRAFT_DOUBTFUL,
        Code.DRAFT_INCOMPLETE,
    ),
    verdicts=(Exit.TRANSIENT,),
    mutates=True,
    paid=True,
)
