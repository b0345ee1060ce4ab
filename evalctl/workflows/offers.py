"""The commands offered for a run. Each runs as pasted, or its rationale says what to add."""

from collections.abc import Iterable, Sequence

from evalctl.contract.codes import Code
from evalctl.contract.commands import Command, command_line, flag_words, path_word
from evalctl.contract.credentials import MASK
from evalctl.runs.composite.board_directory import BoardDir
from evalctl.runs.directory import RUNS_ROOT, RunDir, means_latest
from evalctl.runs.record import JUDGE, RunRecord
from evalctl.runs.results import Results
from evalctl.scores.usage import add_costs, dollars
from evalctl.suites.options import ACKNOWLEDGE_FLAG, RunOptions, is_acknowledged
from evalctl.workflows.running.gating.gates import gate_words

# One flag, with its value if it takes one.
FlagWords = tuple[str, ...]

_SUITE_FAULTS = (Code.TOOL_FAILED, Code.CASE_INVALID, Code.SCORER_CASE_FAILED)


def report_command(run: RunDir) -> Command:
    line = command_line("report", run.reference, "--format", "json")
    return Command(line, "Read the scores, and each failure with its cause. --brief keeps it under 10 KB.")


def brief_report_command(run: RunDir) -> Command:
    line = command_line("report", run.reference, "--brief", "--json")
    return Command(line, "Read the worst failures in under 10 KB, however many there are.")


def status_command(run: RunDir) -> Command:
    return Command(command_line("status", run.reference, "--json"), "See how far the run has got.")


def wait_command(run: RunDir) -> Command:
    return Command(command_line("wait", run.reference, "--json"), "Wait for its answer and its exit code.")


def cancel_command(run: RunDir) -> Command:
    return Command(command_line("cancel", run.reference, "--json"), "Stop it. Finished trials are kept.")


def review_command(suite: str) -> Command:
    line = command_line("review", path_word(suite), "--json")
    return Command(line, "Read what is pending, and accept each item that is right.")


def review_commands(record: RunRecord) -> list[Command]:
    """The command that lists what makes a run's scores provisional, if they are."""
    return [review_command(record.suite.source)] if record.provisional else []


def board_command(board: BoardDir) -> Command:
    line = command_line("leaderboard", *board.read_board().words)
    return Command(
        line, "Attempt just the trials that have no grade. Add any secret that the first command had."
    )


def resume_command(
    run: RunDir,
    record: RunRecord,
    options: RunOptions,
    spent: float | None = 0,
    *,
    changes: Sequence[FlagWords] = (),
) -> Command:
    """`changes` are the flags that make `record` of the run's own, where it was never written."""
    if record.origin.arrival == "served":
        return serve_command(run, record, options)
    if record.origin.arrival == "imported":
        return _import_command(run, record, options)
    cap, advice = raised_cap(record.execution.max_cost, spent)
    # What the command gets in another way is not given twice.
    settled = [*_cluster_flags(record), *(["--max-cost"] if cap else [])]
    words = [
        *(record.origin.verb, "--resume", run.reference),
        *(flag_words("--out", options.out) if options.out else ()),
        *(flag_words("--events", options.events) if options.events else ()),
        *(word for change in changes if change[0] not in settled for word in change),
        *(["--max-cost", cap] if cap else []),
        *(["--fail-fast"] if options.fail_fast else []),
    ]
    return with_participants(
        words, f"Attempt just the trials that were skipped or never finished.{advice}", record, options
    )


def baseline_word(options: RunOptions, run: RunRecord | Results) -> str | None:
    """The --baseline that was given, with the run that `latest` stood for in its place."""
    return run.baseline.run_id if run.baseline and means_latest(options.baseline) else options.baseline


def judge_commands(run: RunDir, record: RunRecord, results: Results) -> list[Command]:
    """The command that asks for the verdicts that a run lacks, if it lacks any."""
    return [judge_command(run, record)] if results.verdicts_wanted else []


def judge_command(run: RunDir, record: RunRecord) -> Command:
    judge, cap = record.participants.get(JUDGE), record.execution.max_cost
    flags = judge.flags if judge else ()
    words = _unmasked_words([*flags, *([] if cap is None else [("--max-cost", number_word(cap))])])
    advice = [
        "Ask for just the verdicts that are missing. No agent is called.",
        "" if judge else " The judge is Claude, unless you add --judge MODEL.",
        "" if cap is None else f" This allows another {dollars(cap)}.",
        *(f" Add {part}." for part in _secrets_to_add(flags)),
    ]
    return Command(command_line("judge", run.reference, *words, "--json"), "".join(advice))


def number_word(number: float) -> str:
    return f"{number:.6f}".rstrip("0").removesuffix(".")


def raised_cap(cap: float | None, spent: float | None) -> tuple[str | None, str]:
    """The --max-cost that a resume needs if the old one is used up, and a sentence for its rationale."""
    if cap is not None and spent is None:
        return None, " Add --prices FILE: no trial starts under a cap while a model's cost is unknown."
    if cap is None or spent is None or spent < cap:
        return None, ""
    return number_word(spent + cap), f" This raises the cap, to allow another {dollars(cap)}."


def completing_commands(
    run: RunDir, record: RunRecord, options: RunOptions, results: Results
) -> list[Command]:
    """For a partial run. A resume cannot take up a mended suite or an edited agent, and a replay can."""
    if not results.trials_wanted:
        return judge_commands(run, record, results)
    resume = resume_command(run, record, options, add_costs(spend.cost_usd for spend in results.usage.models))
    causes = set() if record.origin.arrival else {group.code for group in results.trial_errors}
    if causes.intersection(_SUITE_FAULTS):
        caution = " This uses the suite as it was, and a fault of the suite skipped some trials."
        rationale = "After mending the suite, run the cases that did not pass."
    elif Code.AGENT_FAILED in causes and any(who.digest for who in record.participants.values()):
        caution = " This needs the agent's code as it was."
        rationale = "After editing the agent, run the cases that did not pass."
    else:
        return [resume]
    replay = with_participants(["replay", "--failed", run.reference], rationale, record, options)
    return [Command(resume.command, resume.rationale + caution), replay]


def _import_command(run: RunDir, record: RunRecord, options: RunOptions) -> Command:
    """More records make another run, so the id is kept only to finish one that was cut short."""
    words = [
        *import_words(record),
        *(word for pair in record.origin.input_flags for word in flag_words(*pair)),
    ]
    if not run.finished and record.regraded_from is None:
        words += ["--run-id", run.id]
    words += gate_words(record.gates)  # An import takes its gates from the call alone.
    rationale = "Import the conversations again, with any that were missing."
    if record.baseline is not None:
        words += flag_words("--baseline", record.baseline.run_id)
        if not (RUNS_ROOT / record.baseline.run_id).is_dir():
            rationale += " Give --baseline the path of that run, which is not in this project."
    return with_participants(words, rationale, record.judged_by(None), options)


def serve_command(run: RunDir, record: RunRecord, options: RunOptions) -> Command:
    """A regrade is of another suite than its trials were served from, so it takes no more of them."""
    words, rationale = ["serve", path_word(record.suite.source)], "Serve the suite again, into a new run."
    if record.regraded_from is None:
        words += ["--run-id", run.id]
        rationale = "Serve the run again. New sessions take the place of trials that are missing or ungraded."
    rationale += " Add --task and --port if the agent has a fixed URL."
    return with_participants(words, rationale, record.judged_by(None), options)


def add_findings_command(probe: RunDir, options: RunOptions) -> Command:
    words = [
        "probe",
        "--resume",
        probe.reference,
        "--add",
        *([ACKNOWLEDGE_FLAG] if options.acknowledge else []),
    ]
    rationale = "Keep each finding as a task, with the tag `probe`. No trial is played."
    return Command(command_line(*words, "--json"), rationale)


def import_words(record: RunRecord) -> list[str]:
    origin = record.origin
    return [*origin.verb.split(), *map(path_word, (record.suite.source, *origin.input_files))]


def task_command(run: RunDir, conversation: str) -> Command:
    """For a run of traces."""
    suite, chosen = path_word(run.record.suite.source), flag_words("--conversation", conversation)
    line = command_line("case", "add", suite, "--from-trace", run.reference, *chosen, "--json")
    return Command(line, "Make a task of a conversation that broke a rule, to test the agent with.")


def replay_command(run: RunDir, record: RunRecord, options: RunOptions) -> Command:
    rationale = "After a fix, run just the cases that did not pass."
    if arrival := record.origin.arrival:
        rationale += f" Add --agent, as the run's conversations were {arrival}."
    return with_participants(["replay", "--failed", run.reference], rationale, record, options)


def missing_flags_advice(record: RunRecord, options: RunOptions) -> str:
    """Sentences on what an offered command lacks: secrets, and an acknowledgment that was not given."""
    missing = _secrets_to_add(_participant_flags(record))
    if record.suite.runs_code and not is_acknowledged(options.acknowledge):
        if record.confined_by is None:
            missing.append(f"{ACKNOWLEDGE_FLAG}, if you trust the suite's code")
        elif not (record.fits_sandbox and "sandbox" in options.values()):
            missing.append(
                f"{ACKNOWLEDGE_FLAG}, if the suite may have what it asks for. The sandbox still applies"
            )
    return "".join(f" Add {part}." for part in missing)


def with_participants(
    words: Sequence[str], rationale: str, record: RunRecord, options: RunOptions
) -> Command:
    flags = _unmasked_words(_participant_flags(record))
    if sandbox := record.confined_by:  # A new run would otherwise take the suite's own, which may be none.
        flags, options = [*flags, "--sandbox", sandbox], options.updated(sandbox=sandbox)
        rationale += f" It uses the run's sandbox, {sandbox}."
    acknowledged = [ACKNOWLEDGE_FLAG] if options.acknowledge else []
    line = command_line(*words, *flags, *_cluster_flags(record), *acknowledged, "--json")
    return Command(line, rationale + missing_flags_advice(record, options))


def _unmasked_words(flags: Iterable[tuple[str, str]]) -> list[str]:
    return [word for flag, value in flags if MASK not in value for word in flag_words(flag, value)]


def _secrets_to_add(flags: Iterable[tuple[str, str]]) -> list[str]:
    return [
        f"{flag} '{value}' with its secret, which is never stored" for flag, value in flags if MASK in value
    ]


def _cluster_flags(record: RunRecord) -> list[str]:
    """The agent and its credentials may be on the workers alone."""
    scheduler = (record.queue or {}).get("scheduler")
    return [] if scheduler is None else ["--queue", "dask", *flag_words("--scheduler", str(scheduler))]


def _participant_flags(record: RunRecord) -> list[tuple[str, str]]:
    together = (who for who in record.participants.values() if not who.reached_apart)
    return list(dict.fromkeys(pair for who in together for pair in who.flags))
