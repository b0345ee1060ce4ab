"""Plays an agent or a list of steps against a task of an example, and finds the files of freight."""

from pathlib import Path
from types import SimpleNamespace

import evalctl.examples
from evalctl.domain.events import CallerMessage
from evalctl.domain.grading.grader import grade
from evalctl.files.formats.yaml_reader import parse_yaml

FREIGHT = Path(evalctl.examples.__file__).parent / "freight"


def read(name):
    return parse_yaml((FREIGHT / name).read_text(encoding="utf-8"), name).value


TASK_IDS = [task["id"] for task in read("tasks.yaml")]


def task_named(domain, task_id):
    return next(task for task in domain.tasks if task.id == task_id)


def converse(domain, task_id, agent_class, script=None):
    episode = domain.start(task_named(domain, task_id))
    # No `id`, so an agent that looked there for the task's name would raise.
    agent = agent_class(SimpleNamespace(call=episode.call, context=episode.context, now=episode.now))
    for line in script or episode.brief.script:
        episode.hear(line)
        episode.say(agent.reply(line))
        if episode.ended:
            break
    return episode


def act(domain, task_id, steps):
    """A step is a `(tool, args)` to call, text for the agent to say, or a line of the caller's."""
    episode = domain.start(task_named(domain, task_id))
    for step in steps:
        if isinstance(step, str):
            episode.say(step)
        elif isinstance(step, CallerMessage):
            episode.hear(step.text)
        else:
            episode.call(*step)
    return episode


def broken(episode):
    """The names of the checks that did not hold, soft rules included."""
    result = grade(episode)
    assert result.error is None
    return {check.name for check in result.checks if not check.ok}
