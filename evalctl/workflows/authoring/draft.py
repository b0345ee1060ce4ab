"""`init --openapi`, `--sop` and `--transcripts`: reads every input, and then runs the steps in order."""

import os
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice, bad_value
from evalctl.contract.suggest import unknown
from evalctl.domain.load import is_domain
from evalctl.drafting.edit import Draft
from evalctl.drafting.openapi.step import Api, draft_api
from evalctl.files.flag_paths import named_file
from evalctl.models.options import PriceOptions, ProviderOptions
from evalctl.payloads.drafting import DraftData
from evalctl.suites.option import declared
from evalctl.workflows.authoring.init import unwritable
from evalctl.workflows.opening import SUITES_ROOT, suite_names

if TYPE_CHECKING:
    from evalctl.workflows.authoring.drafter import DrafterInputs

_MODEL_OPTIONS = ("model", *declared(ProviderOptions, PriceOptions))


class DraftOptions(ProviderOptions, PriceOptions):
    """What `init` is asked to draft, from which files, and with which model."""

    openapi: str | None = None
    include: tuple[str, ...] = ()
    sop: str | None = None
    transcripts: str | None = None
    out: str | None = None
    force: bool = False
    dry_run: bool = False
    model: str | None = None


def draft_domain(options: DraftOptions, rerun: Callable[[str], str]) -> tuple[DraftData, list[Notice]]:
    """`rerun` gives the command that goes on with the model's steps in a folder.

    Whatever is wrong with any input is found before a step has cost anything.
    """
    _check_options(options)
    spec = named_file("--openapi", options.openapi, "an OpenAPI file") if options.openapi else None
    api = None if spec is None else Api(spec, options.include)
    inputs = _read_drafter_inputs(options)
    draft = _open_draft(options, api)
    openapi, notices = (None, []) if api is None else draft_api(draft, api)
    draft.load()
    files, plan, steps = list(draft.files), None, {}
    if inputs is not None:
        from evalctl.workflows.authoring.drafter import Drafter

        with closing(Drafter(draft, inputs)) as drafter:
            if options.dry_run:
                files += [*draft.files, *drafter.files]
            else:
                drafter.run(partial(_save, draft, files), rerun(str(draft.directory)))
        plan, steps = drafter.plan, drafter.done
        notices += drafter.notices
    elif not options.dry_run:
        _save(draft, files)
    domain = draft.load()
    data = DraftData(
        suite=domain.name,
        suite_dir=str(draft.directory),
        dry_run=options.dry_run,
        files=tuple(dict.fromkeys(files)),
        pending_count=domain.review_count,
        openapi=openapi,
        plan=plan,
        sop=steps.get("sop"),
        transcripts=steps.get("transcripts"),
    )
    return data, notices + [Notice(Code.SUITE_SUSPECT, str(problem)) for problem in domain.warnings]


def _check_options(options: DraftOptions) -> None:
    if not (options.openapi or options.sop or options.transcripts):
        hint = "Add --openapi FILE, --sop FILE or --transcripts PATH."
        raise EvalctlError(Code.CASE_INVALID, "There is nothing to draft from.", hint)
    if options.include and not options.openapi:
        raise bad_value(
            "--include", "this picks operations of a spec.", "Add --openapi FILE, or leave it out."
        )
    if options.force and not options.openapi:
        hint = (
            "Leave it out, since --sop and --transcripts only add. To draft a source afresh, delete its "
            "items, its `Drafted from` comment and its answer in the domain's .drafts/."
        )
        raise bad_value("--force", "this lets --openapi replace a domain.", hint)


def _read_drafter_inputs(options: DraftOptions) -> "DrafterInputs | None":
    if options.sop is None and options.transcripts is None:
        if field := next((name for name in _MODEL_OPTIONS if getattr(options, name) is not None), None):
            flag = "--" + field.replace("_", "-")
            raise bad_value(
                flag, "this is for --sop and --transcripts.", f"Add one of them, or remove {flag}."
            )
        return None
    from evalctl.workflows.authoring.drafter import DrafterInputs

    sop = None if options.sop is None else named_file("--sop", options.sop, "a text or Markdown file")
    return DrafterInputs(sop, options.transcripts, options.model, options, options.prices)


def _open_draft(options: DraftOptions, api: Api | None) -> Draft:
    if api is None:
        return Draft.open(_existing_domain(options.out))
    directory = Path(options.out) if options.out else SUITES_ROOT / api.name
    if file := next(filter(os.path.isfile, (directory, *directory.parents)), None):
        message = f"{directory} cannot be written, as {file} is a file."
        raise EvalctlError(Code.INIT_UNWRITABLE, message, "Name a folder with --out.")
    return Draft.create(directory, api.name, api.description, replace=options.force, **api.served)


def _existing_domain(out: str | None) -> Path:
    """The one that --out gives by path or name; without it, this directory or the project's only domain."""
    known = [SUITES_ROOT / name for name in suite_names() if is_domain(SUITES_ROOT / name)]
    places = [Path(out), SUITES_ROOT / out] if out else [Path(), *(known if len(known) == 1 else ())]
    if found := next(filter(is_domain, places), None):
        return found
    if out is None and known:
        hint = f"Name one, as in --out {known[0]}."
        message = f"--out: {len(known)} domains are in {SUITES_ROOT}, so which one to add to is not clear."
        raise unknown(Code.CASE_INVALID, message, "", map(str, known), hint, flag="--out")
    message = f"--out: {out} holds no domain to add to." if out else "There is no domain here to add to."
    hint = "Name one with --out, or start one by adding --openapi FILE."
    raise unknown(Code.SUITE_NOT_FOUND, message, out or "", map(str, known), hint, flag="--out")


def _save(draft: Draft, written: list[str]) -> None:
    written += draft.files
    try:
        draft.commit()
    except OSError as error:
        raise unwritable(draft.directory, error) from None
