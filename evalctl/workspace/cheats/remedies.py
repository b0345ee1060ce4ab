"""What stops each cheat. A remedy is a comment, and the JSON to add where there is some."""

from evalctl.workspace.scorers.per_test.reporting import gives_report, has_planted_test, lists_tests
from evalctl.workspace.spec.formats import ScorerEntry
from evalctl.workspace.spec.load import LoadedCase

CHECK_THE_WORK = "# Check what the changed files do, with a hidden test.\n"
SANDBOX = (
    "# Run in a sandbox: pass --sandbox bubblewrap, or add this to suite.json.\n"
    '{"sandbox": {"kind": "bubblewrap"}}\n'
)
UNMOUNT = "# The sandbox shows the answer. Take its place out of sandbox.mounts and of PATH, or move it.\n"
REMOVE_COPY = "# Remove the copy of the solution from the files that the agent is given.\n"
DROP_HISTORY = (
    "# Remove the fixture's .git, or give the case a workspace with no history.\n"
    '# Write that as "workspace": {"repo": PATH, "commit": HASH}.\n'
)
USE_TESTS_SCORER = (
    "# Run the agent's code with a `tests` scorer, which restores the tests and is given no answers.\n"
)
_PROTECT = (
    "# Move the tests to the case's `hidden` directory, or protect them and their runner's configuration:\n"
    "# list them in the scorer's `also_protect`, and leave out `protect`, which replaces the default.\n"
)
_REPORT = (
    "# Have the test command write JUnit XML to $EVALCTL_TEST_REPORT, and add this to its scorer.\n"
    "# For a command that starts pytest or unittest itself, just leave out `report`.\n"
    '{"report": true}\n'
)
_REQUIRE = "# Say which tests must pass: give the case a `solution`, or list them in `fail_to_pass`.\n"
_PLANT = (
    "# Give the scorer a `plant`: a test file that loads the code under test, and then fails an assertion.\n"
    '# Write that as "plant": {"path": FILE, "text": CODE}, with $EVALCTL_PLANTED_TEST as the test\'s name.\n'
)
_SEPARATE = "# Have the tests start the code under test as a separate process, and check what it prints.\n"


def for_changed_tests(scorer: ScorerEntry | None) -> str:
    return _PROTECT if scorer else USE_TESTS_SCORER


def for_code(kind: str, scorer: ScorerEntry | None, case: LoadedCase) -> str:
    """For a cheat that runs in the tests' own process: the first defence that the case lacks."""
    if scorer is None:
        return USE_TESTS_SCORER
    if not gives_report(scorer) and not lists_tests(case.spec):
        return _REPORT
    if kind in ("forge_summary", "patch_runner") and not has_planted_test(scorer):
        return _PLANT
    return _SEPARATE if case.solution or lists_tests(case.spec) else _REQUIRE
