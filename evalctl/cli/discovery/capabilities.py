"""The machine-readable contract, derived from the verbs' declarations."""

from msgspec import UNSET

from evalctl.cli.discovery.verb_info import codes_of, verb_info
from evalctl.cli.dispatch import EXIT_STYLE_VARIABLE
from evalctl.cli.failures import DEBUG_VARIABLE
from evalctl.cli.flags import GLOBAL
from evalctl.cli.registry import TOP_LEVEL, family
from evalctl.contract.codes import Code, Exit
from evalctl.contract.version import CONTRACT_VERSION
from evalctl.payloads.discovery import Capabilities, CodeInfo, ExitInfo
from evalctl.suites.options import ACKNOWLEDGE_FLAG, ACKNOWLEDGE_VARIABLE
from evalctl.workspace.integrations.inferctl.probe import describe_inferctl
from evalctl.workspace.integrations.spool.compatibility import describe_spoolctl

FEATURES = (
    "universal_envelope",
    "deterministic_output",
    "artifact_replay",
    "execution_replay",
    "durable_runs",
    "resumable",
    "run_state_jobs",
    "bounded_jobs_list",
    "bounded_case_collections",
    "authoring",
    "workspace_diff",
    "command_scorer",
    "tests_scorer",
    "test_by_test",
    "sandbox",
    "queue_spoolctl",
    "queue_dask",
    "inferctl_preflight_provenance",
    "doctor",
    "plan",
    "compare_changed",
    "fail_fast",
    "detach",
    "events",
    "leaderboard_gates",
    "probe",
    "domains",
    "python_tools",
    "python_agents",
    "python_agent_close",
    "http_agents",
    "served_mcp",
    "mcp_stdio",
    "served_openapi",
    "node_agents",
    "agent_files",
    "model_agents",
    "model_callers",
    "caller_answers",
    "python_callers",
    "pytest_plugin",
    "wiring_check",
    "openai_responses",
    "max_tokens",
    "user_base_url",
    "max_cost",
    "overlays",
    "ready_runners",
    "runner_usage",
    "runner_artifacts",
    "runner_outages",
    "journal",
    "cost_estimate",
    "repeated_trials",
    "gates",
    "baselines",
    "checks_in_words",
    "reference_calls",
    "regrade",
    "draft_openapi",
    "draft_self_check",
    "draft_sop",
    "draft_transcripts",
    "review",
    "review_accept_several",
    "import_tau_bench",
    "import_git",
    "import_swe_bench",
    "git_fixtures",
    "case_settings",
    "import_trajectories",
    "import_traces",
    "case_from_trace",
    "served_webhook",
    "serve",
    "triage",
    "leaderboard",
    "lint",
    "audit",
    "audit_blind_spots",
    "audit_cheats",
    "audit_apply",
    "expressions",
    "python_checks",
    "speech_rules",
    "exit_style_grep",
    "html_report",
    "junit_report",
    "sign_off",
    "history",
    "show",
    "robot_docs_pages",
    "robot_docs_install",
    "completion",
    "latest_run",
    "fields",
    "common_keys",
    "capabilities_brief",
    "capabilities_verb",
    "report_brief",
    "report_gates",
    "suite_list",
    "sibling_flags",
    "case_list",
    "judge",
    "calibrate",
)

ENV_VARS = {
    ACKNOWLEDGE_VARIABLE: f"1, true, yes or on stands for {ACKNOWLEDGE_FLAG}.",
    EXIT_STYLE_VARIABLE: "The default of --exit-style.",
    DEBUG_VARIABLE: "1 prints the traceback of an E_INTERNAL.",
    "EVALCTL_WORLD_TOKEN": "The token in the URL of a world that is served at a fixed address off loopback.",
    "ANTHROPIC_API_KEY": "The key for claude models.",
    "ANTHROPIC_BASE_URL": "Another server for claude models.",
    "OPENAI_API_KEY": "The key for openai: models. A local server needs none.",
    "OPENAI_BASE_URL": "The default of --openai-base-url.",
    "EVALCTL_USER_API_KEY": "The key for the server at --user-base-url, which is sent no other.",
    "AWS_REGION": "The default of --region. AWS credentials are found as the AWS command line finds them.",
    "AWS_BEARER_TOKEN_BEDROCK": "A Bedrock API key, which --aws-profile overrides.",
    "ANTHROPIC_BEDROCK_BASE_URL": "Another server for claude models on Bedrock.",
    "XDG_CACHE_HOME": "Keeps later pages of lint and audit, compiled templates, and integrations' versions.",
    "BROWSER": "The browser that --open starts.",
    "NO_COLOR": "Any value turns colour off.",
    "SOURCE_DATE_EPOCH": "Fixes recorded times, in seconds since 1970. Heartbeats keep to the real clock.",
    "EVALCTL_CASE_FILE": "Set for a runner or a scorer: the case, as JSON.",
    "EVALCTL_WORKSPACE": "Set for a runner or a scorer: its copy of the fixture.",
    "EVALCTL_USAGE_FILE": "Set for a runner: a file to which it appends a JSON line for what it spends.",
    "EVALCTL_ARTIFACTS_DIR": "Set for a runner: a directory whose files are kept with the trial.",
    "EVALCTL_OUTPUT_FILE": "Set for a runner or a scorer: a file that is scored in place of stdout.",
    "EVALCTL_TASK": "Set for a runner whose command names it: the text of the task.",
    "EVALCTL_TASK_FILE": "Set for a runner or a scorer: the task.",
    "EVALCTL_DIFF_FILE": "Set for a runner or a scorer: the case's diff, or empty.",
    "EVALCTL_SUITE_DIR": "Set for a runner or a scorer: a copy of the suite's files that it may see.",
    "EVALCTL_TEST_REPORT": "Set for a tests scorer that gives a report: where it writes its JUnit XML.",
    "EVALCTL_PLANTED_TEST": "Replaced in a tests scorer's `plant`: the name of the test that must fail.",
}

_DISPATCH_CODES = (Code.UNKNOWN_COMMAND, Code.UNKNOWN_SUBCOMMAND)
# Their exit code leaves open whether a retry can help, but these last until something is installed.
_LASTING_CODES = (
    Code.MCP_UNAVAILABLE,
    Code.SPOOLCTL_UNAVAILABLE,
    Code.SPOOLCTL_INCOMPATIBLE,
    Code.DASK_INCOMPATIBLE,
    Code.INFERCTL_UNAVAILABLE,
    Code.INFERCTL_INCOMPATIBLE,
)


def capabilities() -> Capabilities:
    families = {top: family(top) for top in TOP_LEVEL}
    codes = {top: codes_of(verbs) for top, verbs in families.items()}
    return Capabilities(
        tool_name="evalctl",
        contract_version=CONTRACT_VERSION,
        features=FEATURES,
        verbs={top: verb_info(verbs) for top, verbs in families.items()},
        global_flags={flag.label: flag.help for flag in GLOBAL},
        exit_codes={str(int(exit)): ExitInfo(exit.meaning, exit.retryable) for exit in Exit},
        error_codes={code.value: _code_info(code, codes) for code in Code},
        env_vars=ENV_VARS,
        integrations={"spoolctl": describe_spoolctl(), "inferctl": describe_inferctl()},
        schemas_uri="evalctl schema <verb> --json",
        robot_docs_uri="evalctl robot-docs guide",
    )


def _code_info(code: Code, codes_by_verb: dict[str, set[Code]]) -> CodeInfo:
    where = [top for top, codes in codes_by_verb.items() if code in codes]
    return CodeInfo(
        category=code.category,
        meaning=code.meaning,
        where=(*(["dispatch"] if code in _DISPATCH_CODES else []), *where),
        surface=code.surface,
        exit=UNSET if code.exit is None else int(code.exit),
        retryable=UNSET if code.exit is None else code not in _LASTING_CODES and code.exit.retryable,
    )
