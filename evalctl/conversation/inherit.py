"""What a resume, a replay or `judge` takes from a stored run, which anyone could have written."""

import os
from typing import Any

from evalctl.contract.credentials import MASK, mask_url
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.conversation.choice import is_built_in, judge_spec
from evalctl.conversation.options import DomainOptions
from evalctl.models.choice import BASE_URL_VARIABLE, USER_URL_FLAG, family_of, fields_used
from evalctl.models.options import ProviderOptions
from evalctl.runs.record import JUDGE, Participant, RunRecord
from evalctl.suites.option import declared
from evalctl.suites.options import RunOptions, is_acknowledged, untrusted


def inherit_sides(
    options: RunOptions, stored: RunRecord, *, will_run: bool, has_criteria: bool
) -> RunOptions:
    """The options, with the stored run's agent and caller where none is given.

    The judge comes along if the suite still has criteria, and the sides' provider flags reach it too.
    """
    given, judge = options.group(DomainOptions), stored.participants.get(JUDGE)
    if stored.recorded or stored.served:
        _require_live_agent(stored, given, is_resume=options.resume is not None)
    else:
        options = _inherit_players(options, stored, will_run)
    if judge is None or judge.reached_apart or not has_criteria:
        return options
    return inherit_judge(options, stored, will_run=will_run)


def inherit_judge(options: RunOptions, stored: RunRecord, *, will_run: bool) -> RunOptions:
    """The stored judge, unless another is named, and the stored prices.

    A provider flag that the agent or the caller uses is theirs to settle.
    """
    given, judge = options.group(DomainOptions), stored.participants.get(JUDGE)
    all_flags = {flag: value for who in stored.participants.values() for flag, value in who.flags}
    options = options.updated(prices=given.prices or all_flags.get("--prices"))
    if judge is None:
        return options
    spec = judge_spec(given.judge) or judge.spec
    trusted = not will_run or is_acknowledged(options.acknowledge)
    flags = dict(judge.flags) if spec == judge.spec else {}
    settled = {*fields_used(given.agent, given.provider), *given.fields_used_by_caller(given.user)}
    flags = {flag: value for flag, value in flags.items() if flag not in map(_flag_of, settled)}
    return options.updated(judge=spec, **_stored_access(given, spec, None, flags, trusted, will_run))


def is_reached_apart(judge: Participant, stored: RunRecord) -> bool:
    """Whether a judge needs another value of some provider flag than the run's agent or caller does."""

    def access(who: Participant) -> dict[str, str | None]:
        flags = dict(who.flags)
        used = fields_used(who.spec, flags.get("--provider"), flags.get(USER_URL_FLAG))
        return {field: flags.get(_flag_of(field)) for field in used}

    sides = (access(who) for role, who in stored.participants.items() if role != JUDGE)
    return any(side.get(field, value) != value for side in sides for field, value in access(judge).items())


def _flag_of(field: str) -> str:
    return declared(ProviderOptions)[field].label


def _inherit_players(options: RunOptions, stored: RunRecord, will_run: bool) -> RunOptions:
    given = options.group(DomainOptions)
    agent, caller = stored.participants["agent"], stored.participants["caller"]
    trusted = not will_run or is_acknowledged(options.acknowledge)
    if given.agent is None and will_run:
        if MASK in agent.spec:
            raise _not_stored("--agent", agent.spec)
        if not trusted and not is_built_in(agent.spec):
            raise untrusted("--agent", agent.spec)
    if given.user is None and not (trusted or caller.spec == "silent" or is_built_in(caller.spec)):
        raise untrusted("--user", caller.spec)
    flags = dict((*agent.flags, *caller.flags))
    is_model = family_of(given.agent or agent.spec) is not None
    options = options.updated(
        agent=_spec(agent, given.model) if given.agent is None else given.agent,
        user=given.user or _spec(caller, given.user_model),
        agent_headers=given.agent_headers + _stored_headers(given, agent, trusted, will_run),
        effort=given.effort or (agent.effort if is_model else None),
        max_tokens=given.max_tokens or (agent.max_tokens if is_model else None),
        user_base_url=given.user_base_url or _stored_user_url(given, caller, trusted, will_run),
        prices=given.prices or flags.get("--prices"),
    )
    sides = options.group(DomainOptions)
    return options.updated(**_stored_access(sides, sides.agent, sides.user, flags, trusted, will_run))


def _require_live_agent(stored: RunRecord, given: DomainOptions, *, is_resume: bool) -> None:
    """Recorded conversations have no one to inherit, but their cases can be put to a live agent."""
    origin = "served" if stored.served else "imported"
    cause = f'run "{stored.run_id}" holds {origin} conversations, and has no agent to call.'
    if is_resume and stored.served:
        raise bad_value("--resume", cause, "Give its id to `evalctl serve SUITE --run-id`, to add sessions.")
    if is_resume:
        raise bad_value("--resume", cause, "Complete the file, and give it to `evalctl import trajectories`.")
    if given.agent is None:
        raise bad_value("--agent", cause, "Name an agent to attempt the cases that did not pass.")


def _spec(who: Participant, new_model: str | None) -> str:
    return "claude" if new_model is not None and family_of(who.spec) == "claude" else who.spec


def _stored_access(
    options: DomainOptions,
    spec: object,
    caller: str | None,
    flags: dict[str, str],
    trusted: bool,
    will_run: bool,
) -> dict[str, Any]:
    """The stored provider flags that were not given again, as far as a spec or the caller uses them."""
    provider = options.provider or flags.get("--provider")
    used = {*fields_used(spec, provider), *fields_used(caller, provider, options.user_base_url)}
    access = {field: flags.get(_flag_of(field)) for field in used if getattr(options, field) is None}
    url = access.get("openai_base_url")
    if url is not None and will_run:
        if url == mask_url(os.environ.get(BASE_URL_VARIABLE, "").strip()):
            del access["openai_base_url"]
        else:
            _require_usable("--openai-base-url", url, trusted)
    return access


def _stored_user_url(
    options: DomainOptions, caller: Participant, trusted: bool, will_run: bool
) -> str | None:
    url = (
        dict(caller.flags).get(USER_URL_FLAG) if family_of(options.user or caller.spec) == "openai" else None
    )
    if url is not None and will_run:
        _require_usable(USER_URL_FLAG, url, trusted)
    return url


def _require_usable(flag: str, stored_url: str, trusted: bool) -> None:
    if MASK in stored_url:
        raise _not_stored(flag, stored_url)
    if not trusted:  # The invoker's key would be sent there.
        raise untrusted(flag, stored_url)


def _stored_headers(
    options: DomainOptions, agent: Participant, trusted: bool, will_run: bool
) -> tuple[str, ...]:
    """The stored headers that were not given again. They never follow the run to another agent."""
    if options.agent is not None and mask_url(str(options.agent)) != agent.spec:
        return ()
    given = {_header_name(header) for header in options.agent_headers}
    missing = tuple(
        header
        for flag, header in agent.flags
        if flag == "--agent-header" and _header_name(header) not in given
    )
    for header in missing if will_run else ():
        if header.endswith(MASK):
            name = header.partition(":")[0]
            hint = f"Give it again: --agent-header '{name}: VALUE', or '{name}: env:VARIABLE'."
            raise bad_value(
                "--agent-header", f"The run sent a header {name}, whose value was not stored.", hint
            )
        if not trusted:
            raise untrusted("--agent-header", header)
    return tuple(header for header in missing if not header.endswith(MASK))


def _header_name(header: str) -> str:
    return header.partition(":")[0].strip().lower()


def _not_stored(flag: str, url: str) -> EvalctlError:
    return bad_value(flag, f"The credentials in {url} were not stored.", "Give the URL again.")
