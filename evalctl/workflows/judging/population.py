"""All that could be labelled in a run: each criterion of each conversation that was played to its end."""

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.commands import command_line
from evalctl.contract.errors import bad_value
from evalctl.contract.suggest import unknown
from evalctl.files.hashing import short_hash
from evalctl.runs.directory import RunDir
from evalctl.runs.progress import all_trials
from evalctl.scores.trial import Judgment
from evalctl.workflows.reading.results import finished_results
from evalctl.workflows.reading.trial_view import read_trial


class Labellable(Struct, frozen=True, kw_only=True):
    """One criterion in one trial. `conversation` is a hash of the trial's case, number and events."""

    case: str
    trial: int
    conversation: str
    judgment: Judgment

    @property
    def row_id(self) -> str:
        """It outlasts a regrade, another judge and a rewording, and never fits another conversation.

        The letter keeps a spreadsheet from reading it as a number.
        """
        return f"r{short_hash([self.conversation, self.judgment.id])}"


def population(run: RunDir, criterion: str | None) -> list[Labellable]:
    """Every criterion's rows. `criterion` is only checked to be among them."""
    if not (scores := finished_results(run, as_stored=True).judged):
        hint = f"Once its domain has `judged` criteria, run `{command_line('judge', run.reference)}`."
        raise bad_value("RUN", f'no trial of run "{run.id}" has a criterion for a judge.', hint)
    if criterion is not None and criterion not in (ids := [score.id for score in scores]):
        message = f'--criterion: run "{run.id}" has no criterion "{criterion}".'
        raise unknown(Code.CASE_INVALID, message, criterion, ids, flag="--criterion")
    rows = []
    for case, trial in all_trials(run.record.cases, run.record.trials):
        view = read_trial(run, case.id, trial)
        events = [(event.type, event.text, event.tool, event.args) for event in view.events]
        conversation = short_hash([case.id, trial, events])
        rows += [
            Labellable(case=case.id, trial=trial, conversation=conversation, judgment=judgment)
            for judgment in view.judgments
        ]
    return rows
