"""Each planted bug is real, and its suite does not see it.

The 900 trials are played in memory, since storing them as runs takes several times as long.
"""

from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec import to_builtins

import evalctl
from evalctl.conversation.agents.python_source import from_file, import_class
from evalctl.conversation.callers.scripted import scripted_caller
from evalctl.domain.grading.grader import grade
from evalctl.domain.load import load_domain
from tests.bench import planted
from tests.bench.planted import BUGS, Bug, Edit, plant
from tests.bench.planted.witnesses import read_witnesses, write_suite

pytestmark = pytest.mark.slow

WITNESSES = {
    domain: read_witnesses(Path(planted.__file__).with_name(f"{domain}.yaml"))
    for domain in ("freight", "clinic")
}


@pytest.fixture(scope="module")
def suites(tmp_path_factory):
    folder = tmp_path_factory.mktemp("witnesses")
    return {name: write_suite(name, witnesses, folder) for name, witnesses in WITNESSES.items()}


@pytest.fixture(scope="module")
def domains(suites):
    return {name: load_domain(suite) for name, suite in suites.items()}


def failed_checks(domain, task, agent_class):
    episode = domain.start(task)
    session = SimpleNamespace(
        call=episode.call, context=episode.context, now=episode.now, tools=to_builtins(domain.tool_schemas)
    )
    agent, caller, reply = agent_class(session), scripted_caller(episode), None
    while not episode.ended and (line := caller.next_line(reply)):
        episode.hear(line.text)
        reply = agent.reply(line.text)
        episode.say(reply)
    result = grade(episode)
    assert result.error is None
    return [check.name for check in result.checks if check.required and not check.ok]


@pytest.mark.parametrize("bug", BUGS, ids=lambda bug: bug.name)
def test_a_bug_passes_its_suite_and_fails_its_witness(bug, domains, tmp_path):
    domain, witnesses = domains[bug.domain], WITNESSES[bug.domain]
    agent = import_class(from_file(str(plant(bug, tmp_path)), None))
    tasks = [task for task in domain.tasks if task.id == bug.name or task.id not in witnesses]

    failed = {task.id: checks for task in tasks if (checks := failed_checks(domain, task, agent))}

    assert list(failed) == [bug.name]
    assert witnesses[bug.name].breaks in failed[bug.name]


@pytest.mark.parametrize("name", WITNESSES)
def test_the_careful_agent_passes_every_witness(name, suites, tmp_path):
    careful, tasks = f"evalctl.examples.{name}.agents.careful:Agent", list(WITNESSES[name])

    results = evalctl.run(suites[name], agent=careful, user="scripted", tasks=tasks, runs_dir=tmp_path)

    assert {case.id: case.verdict for case in results.cases} == dict.fromkeys(tasks, "passed")


@pytest.mark.parametrize("old", ["no such text", "self"])
def test_an_edit_must_match_exactly_once(old, tmp_path):
    with pytest.raises(ValueError, match=f"stale: freight/agents/deal.py has '{old}'"):
        plant(Bug("stale", "freight", "Its edit no longer fits.", (Edit("deal.py", old, ""),)), tmp_path)

    assert list(tmp_path.iterdir()) == []
