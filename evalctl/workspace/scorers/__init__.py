"""Every scorer, by the name that `suite.json` gives it. A new one is a file here and an item below."""

from evalctl.workspace.scorers.command import Command
from evalctl.workspace.scorers.files import FileExists, WorkspaceDiff
from evalctl.workspace.scorers.json_output import JsonSchema, NumericThreshold
from evalctl.workspace.scorers.protocol import Scorer
from evalctl.workspace.scorers.runner import Contains, Exact, ExitCode, Regex
from evalctl.workspace.scorers.tests import Tests

# Those that run no program apply, in this order, to a suite that lists none.
_ALL: tuple[Scorer, ...] = (
    Contains(),
    Regex(),
    Exact(),
    JsonSchema(),
    NumericThreshold(),
    FileExists(),
    ExitCode(),
    WorkspaceDiff(),
    Tests(),
    Command(),
)

SCORERS = {scorer.name: scorer for scorer in _ALL}
SCORER_NAMES = tuple(sorted(SCORERS))
EXPECT_KEYS = {key: scorer for scorer in _ALL for key in scorer.keys}
