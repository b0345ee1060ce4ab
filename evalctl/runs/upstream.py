"""The record of a run that upstream evalctl wrote, as far as its own files tell."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from evalctl.files.store import read_json
from evalctl.runs.record import Conventions, Execution, RunRecord, SuiteIdentity, SuiteRef
from evalctl.scores.cases import Case
from evalctl.scores.gates import GateRules

UPSTREAM_FORMAT = 0
UPSTREAM_CONVENTIONS = Conventions(hashes_findings=True, rescored=True, tolerates_skips=True)


class _UpstreamExecution(Struct):
    """The limits of an upstream run."""

    mode: str = "synchronous"
    jobs: int = 1
    timeout_seconds: float | None = None


class _SharedFields(Struct, kw_only=True):
    """The fields that upstream's `run.json` and `manifest.json` both have."""

    run_id: str
    created_ts: str
    execution: _UpstreamExecution
    replayed_from: str | None = None
    queue: dict[str, Any] | None = None
    provenance: dict[str, Any] | None = None


class _UpstreamRun(_SharedFields, kw_only=True):
    """Upstream's `run.json`."""

    suite_identity: SuiteIdentity


class _UpstreamSuite(Struct):
    """The suite, as upstream's manifest names it."""

    name: str
    hash: str


class _UpstreamCase(Struct):
    """A case, as upstream's manifest lists it."""

    id: str
    input_hash: str


class _UpstreamManifest(_SharedFields, kw_only=True):
    """Upstream's `manifest.json`."""

    suite: _UpstreamSuite
    cases: list[_UpstreamCase]


def from_run_file(file: Path) -> RunRecord:
    run = read_json(file, _UpstreamRun)
    return _record(run, run.suite_identity)


def from_manifest(file: Path) -> RunRecord:
    """Upstream can report a finished run that has lost its run.json, and its earliest runs had none."""
    manifest = read_json(file, _UpstreamManifest)
    cases = tuple(sorted((case.id, case.input_hash) for case in manifest.cases))
    return _record(manifest, SuiteIdentity(manifest.suite.name, manifest.suite.hash, cases))


def _record(run: _SharedFields, identity: SuiteIdentity) -> RunRecord:
    """Its cases have empty hashes, because upstream's do not cover fixtures."""
    name, execution = identity.suite_name, run.execution
    return RunRecord(
        format_version=UPSTREAM_FORMAT,
        tool_version="",
        run_id=run.run_id,
        created_ts=run.created_ts,
        suite=SuiteRef(name=name, kind="workspace", source=name, hash=identity.suite_hash, runs_code=True),
        suite_identity=identity,
        provisional=False,
        trials=1,
        participants={},
        gates=GateRules(),
        execution=Execution(
            mode=execution.mode, jobs=execution.jobs, timeout_seconds=execution.timeout_seconds or 300
        ),
        replayed_from=run.replayed_from,
        conventions=UPSTREAM_CONVENTIONS,
        queue=run.queue,
        provenance=run.provenance,
        cases=tuple(Case(id=id) for id, _ in identity.cases),
    )
