"""Who plays a domain: from the invoker's flags to the two sides, their models and their prices."""

from collections.abc import Sequence
from typing import get_args

from evalctl.contract.codes import Code
from evalctl.contract.credentials import mask_url
from evalctl.contract.errors import EvalctlError, bad_value, invalid
from evalctl.conversation.agents.model import ModelAgents
from evalctl.conversation.callers.model import ModelCallers
from evalctl.conversation.choice import (
    DEFAULT_MODEL,
    choose_agents,
    choose_callers,
    default_caller,
    is_url,
    judge_spec,
)
from evalctl.conversation.judging.choice import prepare_judge
from evalctl.conversation.judging.criteria import gating_criteria, unjudged_notices
from evalctl.conversation.options import DomainOptions
from evalctl.conversation.serving.listening import listening_of
from evalctl.conversation.serving.server import WorldServer
from evalctl.conversation.suite import ConversationSuite
from evalctl.conversation.trials.model_side import ModelSide, named, require_prices
from evalctl.conversation.trials.sides import Agents, Callers
from evalctl.domain.grading.grader import can_fail
from evalctl.domain.load import Domain
from evalctl.domain.spec.tasks import Task
from evalctl.models.chat import Effort
from evalctl.models.choice import USER_URL_FLAG, ModelChoice, choose, family_of, require_all_used
from evalctl.models.model import ModelRegistry
from evalctl.models.options import ProviderOptions
from evalctl.models.prices import load_prices
from evalctl.runs.record import JUDGE
from evalctl.scores.cases import Case
from evalctl.suites.definition import PreparedSuite
from evalctl.suites.option_values import whole_number


def prepare_domain(
    domain: Domain, options: DomainOptions, cases: Sequence[Case], timeout: float
) -> PreparedSuite:
    tasks = [domain.task(case.id) for case in cases]
    models = ModelRegistry(load_prices(options.prices))
    server = WorldServer(domain.compiled, listening_of(options))
    agents, callers = _sides(domain, tasks, options, models, server, timeout)
    require_runnable(domain, tasks, scripted=callers.participant.spec == "scripted")
    uses = tuple(side.use for side in (agents, callers) if isinstance(side, ModelSide))
    require_prices(uses, options.max_cost)
    judge = prepare_judge(domain, tasks, options, models)
    uses += (judge.use,) if judge else ()
    return PreparedSuite(
        runnable=ConversationSuite(domain, cases, agents, callers, timeout, models.prices, server),
        participants={
            "agent": named("--agent", agents.participant, options.prices),
            "caller": named("--user", callers.participant),
            **({JUDGE: judge.participant} if judge else {}),
        },
        judge=judge.runnable if judge else None,
        notices=[] if judge else unjudged_notices(domain),
        models=uses,
        prices_date=models.prices.day.isoformat() if uses else None,
        priced=models.prices.priced,
        code_files=lambda: [*agents.code_files(), *callers.code_files()],
        max_jobs=agents.max_jobs,
        needs_contact=agents.uses_served_world,
    )


def _sides(
    domain: Domain,
    tasks: Sequence[Task],
    options: DomainOptions,
    models: ModelRegistry,
    server: WorldServer,
    timeout: float,
) -> tuple[Agents, Callers]:
    agent = DEFAULT_MODEL if options.agent is None else options.agent
    caller = options.user or default_caller(agent)
    if options.agent_headers and not is_url(agent):
        cause = "--agent-header is for an HTTP agent, and this agent is not one."
        hint = "Remove it, or give --agent a URL."
        raise EvalctlError(Code.CASE_INVALID, cause, hint, flag="--agent-header")
    if caller == "silent" and agent != "noop":
        cause = "an agent that is never spoken to proves nothing, so the silent caller is for noop alone."
        raise bad_value("--user", cause, "Use scripted, or a model.")
    agents: Agents
    callers: Callers
    if choice := _choice(agent, "--agent", options.model, "--model", options):
        agents = ModelAgents(
            models.get(choice), domain, tasks, _effort(options.effort), _max_tokens(options.max_tokens)
        )
    elif options.effort is not None or options.max_tokens is not None:
        flag = "--max-tokens" if options.effort is None else "--effort"
        raise bad_value(flag, "this is for an agent that is a model.", "Remove it.")
    else:
        agents = choose_agents(agent, options.agent_headers, server, timeout)
    if options.user_base_url is not None and family_of(caller) != "openai":
        hint = f"Give --user openai:MODEL, or remove {USER_URL_FLAG}."
        raise bad_value(USER_URL_FLAG, "this is for a caller that is an openai: model.", hint)
    if choice := _choice(
        caller, "--user", options.user_model, "--user-model", options, options.user_base_url
    ):
        callers = ModelCallers(models.get(choice), domain, tasks)
    else:
        callers = choose_callers(caller, timeout)
    require_all_used(options, (agent, judge_spec(options.judge)), options.fields_used_by_caller(caller))
    return agents, callers


def _max_tokens(given: int | None) -> int | None:
    """It may come from a stored run."""
    return None if given is None else whole_number("--max-tokens", given)


def _effort(given: str | None) -> Effort | None:
    """It may come from a stored run."""
    levels: tuple[Effort, ...] = get_args(Effort)
    if given is not None and given not in levels:
        raise bad_value("--effort", f'"{given}" is not a level.', f"Use one of: {', '.join(levels)}.")
    return next((level for level in levels if level == given), None)


def _choice(
    spec: object,
    flag: str,
    model: str | None,
    model_flag: str,
    access: ProviderOptions,
    user_url: str | None = None,
) -> ModelChoice | None:
    """The model that plays a side, or None if it is no model."""
    if model is None:
        return choose(str(spec), access, flag, user_url) if family_of(spec) else None
    if family_of(model):
        raise bad_value(model_flag, "this takes a Claude model's name alone.", f"Write {flag} {model}.")
    if spec not in ("claude", f"claude:{model}"):
        shown = mask_url(spec) if isinstance(spec, str) else "a Python class"
        cause = f'this names the model of `{flag} claude`, and {flag} is "{shown}".'
        raise bad_value(model_flag, cause, f"Remove {model_flag}, or give {flag} claude.")
    return choose(f"claude:{model}", access, model_flag)


def require_runnable(domain: Domain, tasks: Sequence[Task], *, scripted: bool) -> None:
    problems = []
    for task in tasks:
        if not (gating_criteria(domain.spec, task) or can_fail(domain, task)):
            cause = f'Nothing could fail "{task.id}", so its pass would mean nothing. Add an expectation.'
            problems.append(domain.problem(task, ("expect",), cause))
        if scripted and not (task.user.script or task.user.opening):
            cause = f'The scripted caller has nothing to say in "{task.id}". Add `script` or `opening`.'
            problems.append(domain.problem(task, ("user",), cause))
    if problems:
        raise invalid(problems, Code.CASE_INVALID)
