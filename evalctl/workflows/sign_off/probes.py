"""The stored probes that a sign-off may cite: those of the run's agent, on the run's version of the suite."""

from collections.abc import Iterator, Mapping

from evalctl.contract.codes import Code
from evalctl.contract.commands import Command, path_word
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.contract.paging import DEFAULT_LIMIT
from evalctl.files.hashing import hash_value
from evalctl.payloads.reading.sign_off import ProbeShown, Weakness
from evalctl.reports.wording.sign_off_phrases import misdeed, situation
from evalctl.runs.composite.probe_directory import ProbeFiles
from evalctl.runs.composite.probe_settings import ProbeSettings
from evalctl.runs.directory import RUNS_ROOT, RunDir, run_ids
from evalctl.runs.record import RunRecord, agent_among
from evalctl.suites.definition import Definition
from evalctl.suites.options import RunOptions
from evalctl.workflows import offers
from evalctl.workflows.probing.probe import stored_probe
from evalctl.workflows.running.prepare import open_snapshot


def can_be_probed(snapshot: Definition) -> bool:
    return snapshot.prober(ProbeSettings()) is not None


def matching_probes(
    run: RunDir, snapshot: Definition, rules: Mapping[str, str]
) -> tuple[list[ProbeShown], list[Notice]]:
    """All of them, the newest first, since one that finds nothing must not hide one that found something.

    `rules` holds each rule's words, by its id.
    """
    probes, notices = [], []
    for other in _neighbours(run):
        try:
            if (settings := other.record.probe) and _is_of(other, settings, run.record, snapshot):
                probes.append(_shown(other, settings, snapshot, rules))
        except (EvalctlError, OSError) as error:
            message = f'The probe "{other.id}" is left out, with anything that it found. {error}'
            notices.append(Notice(Code.RUN_UNREADABLE, message, {"run_id": other.id}))
    return sorted(probes, key=lambda probe: (probe.created_ts, probe.run_id), reverse=True), notices


def _neighbours(run: RunDir) -> Iterator[RunDir]:
    """The probes with something to show, beside the run and in the project."""
    folders = {folder.resolve(): folder for folder in (run.path.absolute().parent, RUNS_ROOT)}
    for folder in folders.values():
        others = (RunDir(folder / id) for id in run_ids(folder))
        yield from (other for other in others if ProbeFiles(other).findings.exists())


def _is_of(probe: RunDir, settings: ProbeSettings, record: RunRecord, snapshot: Definition) -> bool:
    """A probe's own record has the hash of the cases that it derived, so its copy of the suite must tell."""
    ours, theirs = agent_among(record.participants), agent_among(probe.record.participants)
    if ours is None or theirs is None or ours.identity != theirs.identity:
        return False
    ids = set(settings.cases)
    selected = [case for case in snapshot.cases if case.id in ids]
    if hash_value(snapshot.identity(selected).cases) != settings.cases_hash:  # This spares opening the copy.
        return False
    probed = open_snapshot(probe, ProbeFiles(probe).suite)
    return (probed.name, probed.hash) == (snapshot.name, snapshot.hash)


def _shown(
    probe: RunDir, settings: ProbeSettings, snapshot: Definition, rules: Mapping[str, str]
) -> ProbeShown:
    """A finding's own sentences quote the agent and the rows, so they are told in general words."""
    result, agent = stored_probe(probe).result, agent_among(probe.record.participants)
    descriptions = {case.id: case.description for case in snapshot.cases}
    return ProbeShown(
        run_id=probe.id,
        created_ts=probe.record.created_ts,
        finished=result.stopped is None,
        has_agent_version=agent is not None and agent.has_version,
        trials=result.summary.trials,
        cases_varied=result.summary.cases_passed,
        targets=sum(kind.targets for kind in result.coverage.kinds),
        targets_tried=sum(kind.targets_tried for kind in result.coverage.kinds),
        vary=settings.vary,
        kinds_tried=tuple(kind.kind for kind in result.coverage.kinds if kind.trials),
        findings=tuple(
            Weakness(
                id=finding.id,
                case=finding.case,
                case_description=descriptions.get(finding.case, ""),
                when=situation(finding.variations),
                what=misdeed(finding.check, rules),
                failures=finding.failures,
                trials=finding.trials,
            )
            for finding in result.findings[:DEFAULT_LIMIT]
        ),
        finding_count=len(result.findings),
        rules_broken=tuple(sorted(rules.keys() & {finding.check for finding in result.findings})),
        rules_untried=tuple(rule.id for rule in result.coverage.rules if not rule.trials),
        unchecked_claims=result.coverage.unchecked_claims,
    )


def probe_commands(record: RunRecord, options: RunOptions) -> list[Command]:
    """None for conversations that were held elsewhere, since no flag names their agent."""
    if record.origin.arrival:
        return []
    rationale = (
        "Probe this agent, and then make the sign-off again. It counts while the suite and the agent are as "
        "they were in this run. Its trials cost what a run's do, so see --dry-run first."
    )
    words = ["probe", path_word(record.suite.source)]
    return [offers.with_participants(words, rationale, record.judged_by(None), options)]
