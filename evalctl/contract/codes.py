"""The registry of exit codes, error codes and warning codes."""

from enum import IntEnum, StrEnum
from typing import Literal, Self

ExitStyle = Literal["default", "grep"]


class Exit(IntEnum):
    """A process exit code, with what it means and whether the same command may work later."""

    meaning: str
    retryable: bool | None

    def __new__(cls, number: int, meaning: str = "", retryable: bool | None = None) -> Self:
        member = int.__new__(cls, number)
        member._value_, member.meaning, member.retryable = number, meaning, retryable
        return member

    OK = 0, "success", None
    INPUT = 1, "bad input", False
    SAFETY = 2, "refused until the invoker acknowledges a risk", False
    ENVIRONMENT = 3, "something on this machine or network does not work", None
    TRANSIENT = 4, "busy or incomplete: try again or resume", True
    CONFLICT = 5, "conflicts with what is already there", False
    GATE = 6, "a gate failed", False
    SIGHUP = 129, "interrupted by SIGHUP", True
    SIGINT = 130, "interrupted by SIGINT", True
    CLOSED_PIPE = 141, "standard output was closed", None
    SIGTERM = 143, "interrupted by SIGTERM", True

    def styled(self, style: ExitStyle) -> int:
        """In grep's style, 1 is a negative verdict and 2 is any failure to reach one."""
        if style == "default" or self is Exit.OK or self > 128:
            return int(self)
        return 1 if self is Exit.GATE else 2


_CLASSES = {
    Exit.INPUT: "user-input",
    Exit.SAFETY: "safety",
    Exit.TRANSIENT: "transient",
    Exit.CONFLICT: "conflict",
    Exit.SIGINT: "transient",
}


class Code(StrEnum):
    """An error or warning code. `surface` says where it shows: in an envelope, or in a stored trial."""

    meaning: str
    exit: Exit | None
    surface: str

    def __new__(
        cls, name: str, meaning: str = "", exit: Exit | None = None, surface: str = "envelope"
    ) -> Self:
        member = str.__new__(cls, name)
        member._value_, member.meaning, member.exit, member.surface = name, meaning, exit, surface
        return member

    @property
    def category(self) -> str:
        if self.startswith("W_"):
            return "warning"
        return _CLASSES.get(self.exit or Exit.ENVIRONMENT, "tool-env")

    CASE_INVALID = "E_CASE_INVALID", "A flag, an argument or a case cannot be used.", Exit.INPUT
    NOTHING_TO_PROBE = "E_NOTHING_TO_PROBE", "The agent passed no case, or none could be varied.", Exit.INPUT
    SCHEMA_VIOLATION = "E_SCHEMA_VIOLATION", "A file is unreadable or invalid.", Exit.INPUT
    SUITE_NOT_FOUND = "E_SUITE_NOT_FOUND", "No suite is at that path or has that name.", Exit.INPUT
    RUN_NOT_FOUND = "E_RUN_NOT_FOUND", "No run is at that path or has that id.", Exit.INPUT
    RUN_CORRUPT = "E_RUN_CORRUPT", "A run's own files are damaged or in an unknown format.", Exit.INPUT
    UNKNOWN_COMMAND = "E_UNKNOWN_COMMAND", "There is no such verb.", Exit.INPUT
    UNKNOWN_SUBCOMMAND = "E_UNKNOWN_SUBCOMMAND", "The verb has no such subcommand.", Exit.INPUT
    UNKNOWN_FLAG = "E_UNKNOWN_FLAG", "The verb has no such flag.", Exit.INPUT
    UNKNOWN_COMPONENT = "E_UNKNOWN_COMPONENT", "The doctor checks no such component.", Exit.INPUT
    UNACKNOWLEDGED = (
        "E_UNSANDBOXED_RUNNER_UNACK",
        "Code or an address from a suite or a stored run needs the invoker's acknowledgment.",
        Exit.SAFETY,
    )
    AGENT_UNAVAILABLE = "E_AGENT_UNAVAILABLE", "The agent cannot start.", Exit.ENVIRONMENT
    CALLER_UNAVAILABLE = "E_CALLER_UNAVAILABLE", "The simulated caller cannot start.", Exit.ENVIRONMENT
    DRAFTER_UNAVAILABLE = "E_DRAFTER_UNAVAILABLE", "The drafting model cannot start.", Exit.ENVIRONMENT
    JUDGE_UNAVAILABLE = "E_JUDGE_UNAVAILABLE", "The judge's model cannot start.", Exit.ENVIRONMENT
    SERVE_FAILED = "E_SERVE_FAILED", "The world cannot be served at that address.", Exit.ENVIRONMENT
    WORLD_UNREACHABLE = "E_WORLD_UNREACHABLE", "No served world answers at that URL.", Exit.ENVIRONMENT
    MCP_UNAVAILABLE = "E_MCP_UNAVAILABLE", "The MCP SDK is not installed, or is too old.", Exit.ENVIRONMENT
    SANDBOX_UNAVAILABLE = (
        "E_SANDBOX_UNAVAILABLE",
        "The sandbox cannot start. Nothing is run without it.",
        Exit.ENVIRONMENT,
    )
    WORLD_UNUSED = (
        "E_WORLD_UNUSED",
        "An agent from a file never called the served world, and may be using its real back end.",
        Exit.ENVIRONMENT,
    )
    SPOOLCTL_UNAVAILABLE = "E_SPOOLCTL_UNAVAILABLE", "spoolctl is not on PATH.", Exit.ENVIRONMENT
    SPOOLCTL_INCOMPATIBLE = (
        "E_SPOOLCTL_INCOMPATIBLE",
        "spoolctl is too old or answers oddly.",
        Exit.ENVIRONMENT,
    )
    DASK_UNAVAILABLE = (
        "E_DASK_UNAVAILABLE",
        "Dask is not installed, or its scheduler or workers cannot be reached.",
        Exit.ENVIRONMENT,
    )
    DASK_INCOMPATIBLE = (
        "E_DASK_INCOMPATIBLE",
        "A member of the Dask cluster has another evalctl, or other code for the agent.",
        Exit.ENVIRONMENT,
    )
    INFERCTL_UNAVAILABLE = (
        "E_INFERCTL_UNAVAILABLE",
        "inferctl does not answer (doctor only).",
        Exit.ENVIRONMENT,
    )
    INFERCTL_INCOMPATIBLE = (
        "E_INFERCTL_INCOMPATIBLE",
        "inferctl lacks preflight (doctor only).",
        Exit.ENVIRONMENT,
    )
    SCORER_FAILED = "E_SCORER_FAILED", "A workspace trial's artifacts cannot be written.", Exit.ENVIRONMENT
    INIT_UNWRITABLE = "E_INIT_UNWRITABLE", "A new suite cannot be written.", Exit.ENVIRONMENT
    STORAGE_FAILED = (
        "E_STORAGE_FAILED",
        "A run or an output cannot be read or written: a full disk, say. Finished trials are kept.",
        Exit.ENVIRONMENT,
    )
    INTERNAL = "E_INTERNAL", "A fault in evalctl. EVALCTL_DEBUG=1 prints the traceback.", Exit.ENVIRONMENT
    RUN_BUSY = "E_RUN_BUSY", "Another process holds the run.", Exit.TRANSIENT
    RUN_IN_FLIGHT = "E_RUN_IN_FLIGHT", "The run has not finished.", Exit.TRANSIENT
    STILL_RUNNING = "E_STILL_RUNNING", "--timeout passed, and the run is still going.", Exit.TRANSIENT
    RUN_STOPPED = "E_RUN_STOPPED", "The run's process ended without an answer. Resume it.", Exit.TRANSIENT
    JOB_TRANSIENT = "E_JOB_TRANSIENT", "The queue is busy for the moment.", Exit.TRANSIENT
    DASK_LOST = (
        "E_DASK_LOST",
        "The Dask cluster went away, or lost a trial three times. Finished trials are kept.",
        Exit.TRANSIENT,
    )
    RUN_CONFLICT = "E_RUN_CONFLICT", "The id or the name stands for something else.", Exit.CONFLICT
    INTERRUPTED = (
        "E_INTERRUPTED",
        "Stopped by `cancel` or SIGINT (exit 130), SIGTERM (143) or SIGHUP (129).",
        Exit.SIGINT,
    )

    AGENT_FAILED = "E_AGENT_FAILED", "The agent raised, was unreachable or broke the protocol.", None, "trial"
    AGENT_TIMEOUT = "E_AGENT_TIMEOUT", "One turn of the agent outlasted --timeout.", None, "trial"
    TOOL_FAILED = "E_TOOL_FAILED", "A tool of the domain is broken.", None, "trial"
    CALLER_FAILED = "E_CALLER_FAILED", "The simulated caller had nothing usable to say.", None, "trial"
    PROVIDER_FAILED = "E_PROVIDER_FAILED", "A model's provider refused or stayed down.", None, "trial"
    COST_CAP = "E_COST_CAP", "The run reached --max-cost in the middle of the trial.", None, "trial"
    NO_VERDICT = "E_NO_VERDICT", "A gating criterion still needs the judge's verdict.", None, "trial"
    UNDECIDED = "E_UNDECIDED", "Too little is known of a conversation to let it pass.", None, "trial"
    RUNNER_TIMEOUT = "E_RUNNER_TIMEOUT", "The runner outlasted its timeout.", Exit.ENVIRONMENT, "runner_json"
    RUNNER_FAILED = "E_RUNNER_FAILED", "The runner could not start.", Exit.ENVIRONMENT, "runner_json"
    RUNNER_OUTAGE = (
        "E_RUNNER_OUTAGE",
        "The runner's infrastructure failed.",
        None,
        "trial",
    )
    SCORER_CASE_FAILED = "E_SCORER_CASE_FAILED", "A scorer gave no usable verdict.", None, "score_json"

    UNSANDBOXED_RUNNER = "W_UNSANDBOXED_RUNNER", "The suite's own code runs with the invoker's rights."
    SUITE_SUSPECT = "W_SUITE_SUSPECT", "The suite is valid, but part of it does less than it seems to."
    REVIEW_PENDING = "W_REVIEW_PENDING", "Parts of the suite await review, so scores are provisional."
    DRAFT_PARTIAL = "W_DRAFT_PARTIAL", "Part of a source could not be drafted, and the draft says why."
    DRAFT_DOUBTFUL = "W_DRAFT_DOUBTFUL", "Something that a model drafted was corrected, dropped or doubted."
    DRAFT_INCOMPLETE = "W_DRAFT_INCOMPLETE", "Some sources got no usable answer. A rerun asks for just those."
    DRAFT_LARGE = "W_DRAFT_LARGE", "The draft has more tools than an agent handles well."
    CASES_UNAUDITED = "W_CASES_UNAUDITED", "Some cases have no mutants, so the catch rate leaves them out."
    JUDGED_NOT_GRADED = "W_JUDGED_NOT_GRADED", "The suite lists `judged` criteria, and the run has no judge."
    VERDICTS_MISSING = "W_VERDICTS_MISSING", "Some criteria have no verdict. `judge` asks for just those."
    LABELS_UNUSED = "W_LABELS_UNUSED", "Some rows of a file of labels could not be compared with a verdict."
    RUN_INCOMPLETE = "W_RUN_INCOMPLETE", "Some trials were not graded. Resuming attempts just those."
    STOPPED_EARLY = "W_STOPPED_EARLY", "--fail-fast stopped the run, so it is partial. Resuming completes it."
    FAIL_FAST_IDLE = "W_FAIL_FAST_IDLE", "No gate could fail, so --fail-fast cannot stop the run."
    PARTIAL_RUN = "W_PARTIAL_RUN", "Some cases have the status `error`."
    RUN_REUSED = "W_RUN_REUSED", "A finished run was returned, and nothing was run."
    RESERVATION_RECLAIMED = "W_RESERVATION_RECLAIMED", "The run was taken over from a process that died."
    RESUME_NOTHING_PENDING = "W_RESUME_NOTHING_PENDING", "The resumed run had no trial left to attempt."
    PROBE_PARTIAL = "W_PROBE_PARTIAL", "A probe did not vary some cases, or could not grade some trials."
    NOTHING_TO_REPLAY = "W_NOTHING_TO_REPLAY", "The source run has no failed case to replay."
    REPLAY_CASE_ABSENT = "W_REPLAY_CASE_ABSENT", "A case of the source run is no longer in the suite."
    OUTPUT_TRUNCATED = "W_OUTPUT_TRUNCATED", "A runner's output was cut, or could not be redacted."
    PATH_UNREADABLE = "W_PATH_UNREADABLE", "A path in a workspace could not be read, and was left out."
    PROTECTED_CHANGED = (
        "W_PROTECTED_CHANGED",
        "An agent changed or deleted tests or their configuration, which were put back for grading.",
    )
    SOLUTION_UNUSABLE = "W_SOLUTION_UNUSABLE", "A case's solution passed no test, so none could be required."
    RUNNER_UNRESOLVED = "W_RUNNER_UNRESOLVED", "The runner's program was not found here."
    RUNNER_EXIT_UNCHECKED = (
        "W_RUNNER_EXIT_UNCHECKED",
        "A runner exited non-zero, and no scorer looks at that.",
    )
    RUNNER_ALWAYS_FAILS = "W_RUNNER_ALWAYS_FAILS", "The runner failed and changed nothing in every trial."
    USAGE_UNKNOWN = "W_USAGE_UNKNOWN", "What a runner spent is not known."
    CASE_ADD_REJECTED = "W_CASE_ADD_REJECTED", "Some records were not added."
    INFERCTL_ABSENT = "W_INFERCTL_ABSENT", "inferctl is not on PATH, so nothing was captured."
    INFERCTL_UNUSABLE = "W_INFERCTL_INCOMPATIBLE", "inferctl offers no preflight, so nothing was captured."
    INFERCTL_CAPTURE_FAILED = "W_INFERCTL_CAPTURE_FAILED", "An inferctl preflight gave no usable answer."
    INFERCTL_PREFLIGHT_BLOCKED = "W_INFERCTL_PREFLIGHT_BLOCKED", "inferctl found a task not runnable."
    BASELINE_UNHASHED = "W_BASELINE_UNHASHED", "Edited cases cannot be told apart, for want of hashes."
    GATE_POWERLESS = "W_GATE_POWERLESS", "A gate passed on cases that could not have failed it."
    RUN_UNREADABLE = "W_RUN_UNREADABLE", "A stored run could not be read, and was left out."
    AUDIT_FAILED = "W_AUDIT_FAILED", "A sign-off's audit could not be made, so the sign-off has none."
    REPORT_FAILED = "W_REPORT_FAILED", "A report could not be written. The run's results are safe."
    EVENTS_FAILED = "W_EVENTS_FAILED", "Some lines of --events could not be written. Their trials are safe."
    BROWSER_UNAVAILABLE = "W_BROWSER_UNAVAILABLE", "--open found no browser that would start."
    REFERENCE_REJECTED = "W_REFERENCE_REJECTED", "Trials were graded against a reference with a failed call."
    TOOL_CALL_UNPARSED = "W_TOOL_CALL_UNPARSED", "A tool call arrived as text, garbled, or not at all."
    PASS_DOUBTFUL = "W_PASS_DOUBTFUL", "A trial passed although a turn was refused, cut off or malformed."
    PROMPT_CUT = "W_PROMPT_CUT", "A model's server counted far fewer tokens than it was sent."
    SPEECH_HIDDEN = "W_SPEECH_HIDDEN", "A server would not show what the agent says between tool calls."
    MCP_NOT_SERVED = "W_MCP_NOT_SERVED", "The MCP URL will not answer, for want of the MCP SDK."
    UNKNOWN_ROUTE = "W_UNKNOWN_ROUTE", "The agent called a route that the domain does not have."
    LATE_CALLS = "W_LATE_CALLS", "The served world got calls after their trial had ended, and refused them."
    NO_TOOL_CALLS = (
        "W_NO_TOOL_CALLS",
        "The agent called no tool in the whole run, so it may be miswired.",
    )
    CLOSE_FAILED = "W_CLOSE_FAILED", "A Python agent's close() raised or took too long. Its trial stands."
    RECORDING_DIFFERS = "W_RECORDING_DIFFERS", "Recorded calls or results do not fit the suite's tools."
    RECORDING_PARTIAL = "W_RECORDING_PARTIAL", "Some trials have no record, and are not graded."
    TRACE_EMPTY = "W_TRACE_EMPTY", "The agent says and does nothing in some traces, so they are undecided."
    TRACE_PARTIAL = "W_TRACE_PARTIAL", "Some traces may each be only a part of a conversation."
    TRACE_UNREADABLE = "W_TRACE_UNREADABLE", "Some traces could not be read, so they are undecided."
    RULES_UNDECIDED = "W_RULES_UNDECIDED", "Some traces show too little to decide a rule."
    TOOL_UNKNOWN = "W_TOOL_UNKNOWN", "Some traces call a tool that the domain lacks."
    TRACE_NOT_REPRODUCED = "W_TRACE_NOT_REPRODUCED", "The recorded agent would not fail the task made of it."
    RUNS_SET_ASIDE = "W_RUNS_SET_ASIDE", "A leaderboard's earlier runs were kept under other ids."
    FILE_KEPT = "W_FILE_KEPT", "An edited file was left alone, and may describe another version."
    PLAN_BLOCKED = "W_PLAN_BLOCKED", "The planned run would be refused."
