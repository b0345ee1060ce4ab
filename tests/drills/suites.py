"""A suite of each kind, whose agent keeps a log that evalctl knows nothing of.

Each attempt makes up a token, logs `<token>.start` and `<token>.end`, and puts the token in its answer.
An entry is an empty file, so that no kill can tear it and no limit on size can refuse it. A token begins
with $DRILL_LIFE, which numbers evalctl's processes. Every third case fails, so that results cannot be
mixed up unseen. `mishap` is code that runs in case c1, for as long as the file `trouble` exists.
"""

import json
import re
from zlib import crc32

from tests.support.cli import ACK
from tests.support.shop import SHOP
from tests.support.step_service import call
from tests.support.workspace import case, command_scorer, write_suite

_TASK = """\
  - id: c{0}
    user: {{instructions: Cancel order A1., script: [c{0} {1}]}}
    reference: [{{tool: get_order, args: {{id: A1}}}}, {{tool: cancel_order, args: {{id: A1}}}}]
    expect: {{state: [{{table: orders, key: A1, fields: {{status: cancelled}}}}]}}
"""
_AGENT = """\
import asyncio, os, pathlib, sys, threading, time

home = pathlib.Path({home!r})


class Agent:
    def __init__(self, session):
        self.session = session

    {prefix}def reply(self, message):
        session, (case, order) = self.session, message.split()
        token = f"{{os.environ.get('DRILL_LIFE', '')}}-{{case}}-{{os.urandom(4).hex()}}"
        (home / "log" / f"{{token}}.start").touch()
        session.call("get_order", {{"id": order}})
        session.record_usage("drill", 1)
        if case == "c1" and (home / "trouble").exists():
            {mishap}
        time.sleep({seconds})
        session.call("cancel_order", {{"id": order}})
        (home / "log" / f"{{token}}.end").touch()
        return f"token={{token}}"
"""
# A limit on the size of files is meant for evalctl, and its children inherit it.
_UNLIMITED = 'ulimit -S -f "$(ulimit -H -f)"'
_RUNNER = f"""\
{_UNLIMITED}
token=$DRILL_LIFE-{{case}}-$$
: > '{{home}}/log/'$token.start
if [ {{case}} = c1 ] && [ -e '{{home}}/trouble' ]; then {{mishap}}; fi
[ {{seconds}} = 0 ] || sleep {{seconds}}
echo {{answer}} > answer.txt
echo token=$token > "$EVALCTL_OUTPUT_FILE"
: > '{{home}}/log/'$token.end
"""
_SCORER = f"""\
{_UNLIMITED}
IFS== read -r _ token < "$EVALCTL_OUTPUT_FILE"
: > '{{home}}/log/'$token.scoring
while [ -e '{{home}}/slow-scorer' ]; do sleep 0.01; done
read -r answer < answer.txt && read -r note < notes.txt
[ "$answer $note" = "right one" ] && ok=true || ok=false
echo '{{{{"ok": '$ok', "score": 1, "findings": []}}}}'
"""


def _fails(number):
    return number % 3 == 2


class Domain:
    name, evidence = "domain", "transcript.json"
    cast = ("--agent", "agent.py", "--user", "scripted")

    @staticmethod
    def write(cli, cases, seconds, mishap="pass", prefix=""):
        tasks = (_TASK.format(number, "B2" if _fails(number) else "A1") for number in range(cases))
        cli.write("evals/suites/s/domain.yaml", SHOP.partition("tasks:")[0] + "tasks:\n" + "".join(tasks))
        mishap = mishap.replace("\n", "\n" + " " * 12)
        cli.write("agent.py", _AGENT.format(home=str(cli.cwd), seconds=seconds, mishap=mishap, prefix=prefix))

    @staticmethod
    def is_whole(folder):
        return _is_json(folder / "transcript.json")


class Workspace:
    name, evidence = "workspace", "output.txt"
    cast = (ACK,)

    @staticmethod
    def write(cli, cases, seconds, mishap=":"):
        def task(number):
            answer = "wrong" if _fails(number) else "right"
            return _RUNNER.format(
                home=cli.cwd, case=f"c{number}", seconds=seconds, mishap=mishap, answer=answer
            )

        write_suite(
            cli,
            *(case(task(number), f"c{number}", exit_code=0) for number in range(cases)),
            runner={"env_allowlist": ["PATH", "DRILL_LIFE"]},
            scorers=[{"name": "exit-code"}, command_scorer(_SCORER.format(home=cli.cwd))],
        )

    @staticmethod
    def is_whole(folder):
        return _is_json(folder / "runner.json")


def _is_json(file):
    try:
        return bool(json.loads(file.read_bytes()))
    except (FileNotFoundError, ValueError):
        return False


class Service(Domain):
    """The domain's agent behind HTTP. `mishap` maps a step of c1 to its answer."""

    def __init__(self, server):
        self._server, self.cast = server, ("--agent", server.url, "--user", "scripted")

    def write(self, cli, cases, seconds, mishap):
        Domain.write(cli, cases, seconds)

        def answer(step):
            case = re.search(r"/(c\d+)#", step["session_id"])[1]
            token = f"-{case}-{crc32(step['session_id'].encode())}"
            (cli.cwd / f"log/{token}.start").touch()
            if case == "c1" and (cli.cwd / "trouble").exists():
                return mishap(step)
            if "message" in step:
                return {"tool_calls": [call("cancel_order", step["message"].split()[1])]}
            (cli.cwd / f"log/{token}.end").touch()
            return {"reply": f"token={token}"}

        self._server.answer = answer


KINDS = (Domain, Workspace)
