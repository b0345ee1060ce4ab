"""Conversations that an error cut short, or that never reached the mock."""

import re

from msgspec import UNSET, structs

from evalctl.contract.codes import Code
from evalctl.conversation.choice import is_url
from evalctl.conversation.triage.failed_trial import FailedTrial
from evalctl.scores.trial import TrialError
from evalctl.suites.results.diagnosis import Diagnosis, without_particulars

# The first release stored no `service_down`, and no replay can tell. These are the words that it wrote, so
# they stay as they are whatever `conversation.agents.endpoint` says today.
_FIRST_RELEASE_DOWN = re.compile(r"\S+ (accepts no connection|keeps answering HTTP|answered HTTP 50[24])")

_BY_CODE: dict[str, Diagnosis] = {
    Code.AGENT_FAILED: Diagnosis(
        rule="crashed",
        owner="agent",
        cause="The agent raised an error, or broke the limits of a turn.",
        fix="Fix the error in the agent.",
    ),
    Code.AGENT_TIMEOUT: Diagnosis(
        rule="timed_out",
        owner="agent",
        cause="A turn of the agent took longer than --timeout.",
        fix="Make the agent quicker, or raise --timeout.",
        doubt="A busy machine or a slow provider looks the same as an agent that hangs.",
    ),
    Code.PROVIDER_FAILED: Diagnosis(
        rule="provider_failed",
        owner="harness",
        cause="A model's provider refused a request or stayed down.",
        fix="Check the credentials and the provider.",
        remedy="resume",
    ),
    Code.COST_CAP: Diagnosis(
        rule="cost_cap",
        owner="harness",
        cause="The run reached its --max-cost in the middle of the conversation.",
        fix="Allow the run more, or select fewer cases.",
        remedy="resume",
    ),
    Code.NO_VERDICT: Diagnosis(
        rule="no_verdict",
        owner="harness",
        cause="A gating criterion has no verdict from a judge.",
        fix="If the judge's answers stay unusable, choose a stronger one.",
        remedy="judge",
    ),
    Code.UNDECIDED: Diagnosis(
        rule="undecided",
        owner="harness",
        cause="Too little is known of the conversation to let it pass.",
        fix="End each session with a transcript that has the agent's tool calls among its words.",
        remedy="resume",
    ),
    Code.TOOL_FAILED: Diagnosis(
        rule="tool_broken",
        owner="harness",
        cause="A tool of the domain crashed.",
        fix="Fix the tool. A resumed run would keep the broken copy.",
    ),
    Code.CALLER_FAILED: Diagnosis(
        rule="caller_failed",
        owner="simulated_user",
        cause="The caller's model gave no line that could be used.",
        fix="If this recurs, reword the task's instructions or choose another --user.",
        remedy="resume",
    ),
    Code.CASE_INVALID: Diagnosis(
        rule="reference_broken",
        owner="task_spec",
        cause="The task's reference does not play as written, so its end state cannot be graded.",
        fix="Correct the reference or the rows that it needs; `evalctl lint` shows the place.",
    ),
}
_UNKNOWN = Diagnosis(
    rule="error",
    owner="harness",
    cause="The trial ended in an error.",
    fix="Put right what the error names.",
    doubt="No rule knows this error's code.",
)


_SERVICE_DOWN = Diagnosis(
    rule="service_down",
    owner="harness",
    cause="The agent's service was down or overloaded.",
    fix="Bring the service back, or lower --jobs.",
    remedy="resume",
    doubt="An earlier step may have crashed the service. Its own log will tell.",
)


def ended_in_an_error(trial: FailedTrial) -> Diagnosis | None:
    if trial.breach or (error := trial.grade.error) is None:
        return None
    if error.code == Code.UNDECIDED and trial.failed:  # What is known was enough to fail it.
        return None
    last = len(trial.events) - 1 if trial.events and trial.transcript.error else None
    if _service_was_down(trial, error):
        return structs.replace(_SERVICE_DOWN, event=last, why=error.message)
    known = _BY_CODE.get(error.code, _UNKNOWN)
    return structs.replace(known, subject=without_particulars(error.message), event=last, why=error.message)


def never_reached_the_world(trial: FailedTrial) -> Diagnosis | None:
    if (error := trial.grade.error) is None or error.code != Code.WORLD_UNUSED:
        return None
    return Diagnosis(
        rule="world_unused",
        owner="harness",
        cause="The agent never called the served world, so the trial has no grade.",
        fix="Give the agent's tools $world_url or $mcp_url in place of their real back end.",
        remedy="resume",
        why=error.message,
    )


def called_no_tool_at_all(trial: FailedTrial) -> Diagnosis | None:
    if not trial.run_made_no_calls or trial.grade.error is not None:
        return None
    return Diagnosis(
        rule="wiring",
        owner="harness",
        cause="The agent called no tool in the whole run, so its tools are probably not wired to the mock.",
        fix="Send its calls to the domain's tools, by the session or the world URL.",
        doubt="An agent that is wired rightly and declines everything looks the same.",
        event=len(trial.events) - 1 if trial.events else None,
        why=trial.failed[0].why if trial.failed else "",
    )


def _service_was_down(trial: FailedTrial, error: TrialError) -> bool:
    if trial.transcript.service_down is not UNSET:
        return trial.transcript.service_down
    return is_url(trial.agent.spec) and _FIRST_RELEASE_DOWN.match(error.message) is not None
