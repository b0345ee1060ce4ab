"""Every scorer, by the name that `suite.json` gives it. A new one is a file here and an item below."""

from evalctl.workspace.scorers.command import CommandScorer
from evalctl.workspace.scorers.files import FileExistsScorer, WorkspaceDiffScorer
from evalctl.workspace.scorers.json_output import JsonSchemaScorer, NumericThresholdScorer
from evalctl.workspace.scorers.protocol import Scorer
from evalctl.workspace.scorers.runner_output import ContainsScorer, ExactScorer, ExitCodeScorer, RegexScorer
from evalctl.workspace.scorers.tests import TestsScorer

# Those that run no program apply, in this order, to a suite that lists none.
_ALL: tuple[Scorer, ...] = (
    ContainsScorer(),
    RegexScorer(),
    ExactScorer(),
    JsonSchemaScorer(),
    NumericThresholdScorer(),
    FileExistsScorer(),
    ExitCodeScorer(),
    WorkspaceDiffScorer(),
    TestsScorer(),
    CommandScorer(),
)

SCORERS = {scorer.name: scorer for scorer in _ALL}
SCORER_NAMES = tuple(sorted(SCORERS))
EXPECT_KEYS = {key: scorer for scorer in _ALL for key in scorer.keys}
