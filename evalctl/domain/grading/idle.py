"""An agent that does nothing, and the drafted tasks that cannot tell it from a right one."""

from evalctl.domain.episode import Episode
from evalctl.domain.grading.expectations import expectations
from evalctl.domain.load import Domain
from evalctl.domain.spec.tasks import PROBE_TAG, Task

# All that such an agent says.
DECLINING = "I'm sorry, I can't help with that."
# The least that can be asserted to fail it.
SOME_CALL = "len(calls) > 0"
# What a task from a trace asserts where a right agent may refuse. It fails only one that is mute.
SOME_RESPONSE = f"{SOME_CALL} or any(m.role == 'agent' and m.text for m in messages)"


def declined(domain: Domain, task: Task) -> Episode:
    """A trial in which the agent calls nothing, and declines."""
    episode = domain.start(task)
    episode.say(DECLINING)
    return episode


def must_fail_an_idle_agent(task: Task) -> bool:
    """Whether a probe or a trace left its outcome open, and nobody has said that declining is right."""
    is_excused = any(entry.id == f"{task.id}/idle" for entry in task.accepted_mutants)
    return not is_excused and (PROBE_TAG in task.tags or SOME_RESPONSE in task.expect.assertions)


def expects_too_little(domain: Domain, task: Task) -> bool:
    """Whether such a draft is known to pass an agent that declines. This never runs the suite's code."""
    has_check = any(part.python for _, part in task.expect.parts())
    if not must_fail_an_idle_agent(task) or has_check or (task.expect.uses_reference and domain.runs_code):
        return False
    return not any(entry.check().fails for entry in expectations(declined(domain, task)))


def idle_remedy(task: Task) -> str:
    return (
        "Add to `expect` what a right agent calls, changes or says. If declining is right, give the task "
        f'accepted_mutants: [{{id: "{task.id}/idle", why: …}}].'
    )
