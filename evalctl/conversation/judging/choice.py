"""From `--judge` to the judge. Nothing here calls a model."""

from collections.abc import Sequence

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.credentials import mask_url
from evalctl.contract.errors import bad_value
from evalctl.contract.suggest import unknown
from evalctl.conversation.choice import DEFAULT_MODEL, judge_spec
from evalctl.conversation.inherit import inherit_judge, is_reached_apart
from evalctl.conversation.judging.criteria import gating_criteria
from evalctl.conversation.judging.judge import ModelJudge
from evalctl.conversation.options import DomainOptions
from evalctl.conversation.trials.model_side import named, require_prices
from evalctl.domain.load import Domain
from evalctl.domain.spec.tasks import Task
from evalctl.models.choice import choose, family_of, require_all_used
from evalctl.models.model import ModelRegistry
from evalctl.models.prices import load_prices
from evalctl.runs.record import RunRecord
from evalctl.suites.definition import PreparedJudge
from evalctl.suites.options import RunOptions

_FORMS = "claude[:MODEL], openai:MODEL or bedrock:ID"


def prepare_judge(
    domain: Domain, tasks: Sequence[Task], options: DomainOptions, models: ModelRegistry
) -> PreparedJudge | None:
    """The judge of a new run.

    None if no judge is named, which is refused if one of the tasks has a gating criterion.
    """
    if (spec := judge_spec(options.judge)) is None:
        _require_no_gate(domain, tasks)
        return None
    return _prepared(spec, domain, tasks, options, models)


def prepare_later_judge(
    domain: Domain, tasks: Sequence[Task], options: RunOptions, stored: RunRecord, *, will_run: bool
) -> PreparedJudge:
    """The judge of a finished run. It takes nothing from the agent or the caller but their prices."""
    given = inherit_judge(options, stored, will_run=will_run).group(DomainOptions)
    spec = judge_spec(given.judge) or DEFAULT_MODEL
    judge = _prepared(spec, domain, tasks, given, ModelRegistry(load_prices(given.prices)))
    require_all_used(given, [spec])
    apart = is_reached_apart(judge.participant, stored)
    return structs.replace(judge, participant=structs.replace(judge.participant, reached_apart=apart))


def _prepared(
    spec: str, domain: Domain, tasks: Sequence[Task], options: DomainOptions, models: ModelRegistry
) -> PreparedJudge:
    if family_of(spec) is None:
        message = f'--judge: "{mask_url(spec)}" names no model.'
        raise unknown(
            Code.CASE_INVALID, message, mask_url(spec), ["claude"], f"Use {_FORMS}.", flag="--judge"
        )
    if not domain.judged_count:
        hint = "Add `judged: [{id: ID, criterion: TEXT}]` to the domain or to a task, or name no judge."
        raise bad_value("--judge", f'"{domain.name}" has no `judged` criteria.', hint)
    judge = ModelJudge(models.get(choose(spec, options, "--judge")), domain, tasks)
    require_prices([judge.use], options.max_cost)
    participant = named("--judge", judge.participant, options.prices)
    return PreparedJudge(judge, participant, judge.use, models.prices.day.isoformat())


def _require_no_gate(domain: Domain, tasks: Sequence[Task]) -> None:
    for task in tasks:
        for criterion in gating_criteria(domain.spec, task):
            cause = f'"{criterion.id}" is a gating criterion, so "{task.id}" cannot pass without a judge.'
            hint = f"Add --judge with {_FORMS}, or remove `gate: true` from the criterion."
            raise bad_value("--judge", cause, hint)
