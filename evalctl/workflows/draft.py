"""`init --openapi`, `--sop` and `--transcripts`: reads every input, and then runs the steps in order."""

import os
from pathlib import Path

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice, bad_value
from evalctl.contract.suggest import unknown
from evalctl.domain.load import DOMAIN_FILES
from evalctl.drafting.edit import Draft
from evalctl.drafting.openapi import Api, draft_api, read_api
from evalctl.payloads.drafting import DraftData
from evalctl.workflows.init import unwritable
from evalctl.workflows.suites import SUITES_ROOT, suite_names


class DraftOptions(Struct, frozen=True, kw_only=True):
    openapi: str | None = None
    include: tuple[str, ...] = ()
    sop: str | None = None
    transcripts: str | None = None
    out: str | None = None
    force: bool = False
    dry_run: bool = False


class _Inputs(Struct, frozen=True, kw_only=True):
    api: Api | None


def draft_domain(options: DraftOptions) -> tuple[DraftData, list[Notice]]:
    inputs = _read_inputs(options)
    draft = _open_draft(options, inputs.api)
    openapi, notices = (None, []) if inputs.api is None else draft_api(draft, inputs.api)
    domain, files = draft.load(), draft.files
    if not options.dry_run:
        _save(draft)
    data = DraftData(
        suite=domain.name,
        suite_dir=str(draft.directory),
        dry_run=options.dry_run,
        files=files,
        pending_count=len(domain.pending),
        openapi=openapi,
    )
    return data, notices + [Notice(Code.SUITE_SUSPECT, str(problem)) for problem in domain.warnings]


def _read_inputs(options: DraftOptions) -> _Inputs:
    """Whatever is wrong with any input is found here, before a step has cost anything."""
    if not (options.openapi or options.sop or options.transcripts):
        hint = "Add --openapi FILE, --sop FILE or --transcripts PATH."
        raise EvalctlError(Code.CASE_INVALID, "There is nothing to draft from.", hint)
    if options.include and not options.openapi:
        raise bad_value(
            "--include", "this picks operations of a spec.", "Add --openapi FILE, or leave it out."
        )
    if options.sop or options.transcripts:
        raise bad_value(
            "--sop" if options.sop else "--transcripts", "no drafter reads this.", "Use --openapi."
        )
    api = read_api(_file("--openapi", options.openapi), options.include) if options.openapi else None
    return _Inputs(api=api)


def _file(flag: str, given: str) -> Path:
    if os.path.isfile(given):
        return Path(given)
    if "://" in given:
        raise bad_value(flag, "this takes a file, and nothing is downloaded.", "Save it, and give its path.")
    cause = f"{given} is a directory" if os.path.isdir(given) else f"no file at {given}"
    raise bad_value(flag, f"{cause}.", "Give the path of a file.")


def _open_draft(options: DraftOptions, api: Api | None) -> Draft:
    if api is None:
        return Draft.open(_existing_domain(options.out))
    directory = Path(options.out) if options.out else SUITES_ROOT / api.name
    return Draft.create(directory, api.name, api.description, replace=options.force)


def _existing_domain(out: str | None) -> Path:
    """The one that --out gives by path or name; without it, this directory or the project's only domain."""
    known = [SUITES_ROOT / name for name in suite_names() if _is_domain(SUITES_ROOT / name)]
    places = [Path(out), SUITES_ROOT / out] if out else [Path(), *(known if len(known) == 1 else ())]
    if found := next(filter(_is_domain, places), None):
        return found
    if out is None and known:
        hint = f"Name one, as in --out {known[0]}."
        message = f"--out: {len(known)} domains are in {SUITES_ROOT}, so which one to add to is not clear."
        raise unknown(Code.CASE_INVALID, message, "", map(str, known), hint, flag="--out")
    message = f"--out: {out} holds no domain to add to." if out else "There is no domain here to add to."
    hint = "Name one with --out, or start one by adding --openapi FILE."
    raise unknown(Code.SUITE_NOT_FOUND, message, out or "", map(str, known), hint, flag="--out")


def _is_domain(directory: Path) -> bool:
    return any(os.path.isfile(directory / name) for name in DOMAIN_FILES)


def _save(draft: Draft) -> None:
    try:
        draft.commit()
    except OSError as error:
        raise unwritable(draft.directory, error) from None
