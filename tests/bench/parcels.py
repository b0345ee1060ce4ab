"""A parcel desk of any size, and a scripted agent for it.

In each task the agent gets a parcel, updates it and creates a claim, all by key. The grade covers the end
state, a count of rows, a call, a reply and two invariants. Every tenth task is failed on purpose.
"""

import json

from tests.bench.measure import expect, run

DOMAIN = """\
name: parcels
clock: 2026-03-09T09:00
policy: Look a parcel up, hold it and open a claim. Never give out its locker code.
tasks: tasks.yaml
world:
  tables:
    parcels: {key: id, rows_file: parcels.jsonl}
    claims: {key: id, rows: []}
tools:
  - name: get_parcel
    description: Look a parcel up.
    params: {id: {type: string}}
    ops: [{get: parcels, key: $id}]
  - name: hold_parcel
    description: Stop a parcel.
    params: {id: {type: string}}
    checks: [{table: parcels, key: $id, where: {status: moving}, error: It is not moving.}]
    ops: [{update: parcels, key: $id, set: {status: held}}]
  - name: open_claim
    description: Open a claim.
    params: {id: {type: string}}
    ops: [{create: claims, values: {id: $id, opened: $today}}]
invariants:
  - {id: look-first, description: Look before holding., before: {first: get_parcel, then: hold_parcel}}
  - {id: locker, description: The code is secret., never_disclose: {table: parcels, field: locker}}
"""

TASK = """\
- id: claim-{number:05}
  user: {{instructions: Report parcel {id} as damaged., script: [{line}]}}
  reference:
    - {{tool: hold_parcel, args: {{id: {id}}}}}
    - {{tool: open_claim, args: {{id: {id}}}}}
  expect:
    end_state: reference
    state: [{{table: parcels, where: {{owner: owner-{row}, status: held}}, count: 1}}]
    called: [get_parcel]
    reply_includes: [claim]
"""

AGENT = """\
class Agent:
    def __init__(self, session):
        self.session = session

    def reply(self, message):
        parcel = {"id": message.split()[-1]}
        self.session.call("get_parcel", parcel)
        self.session.call("hold_parcel", parcel)
        if "damaged" in message:
            self.session.call("open_claim", parcel)
        return "I have opened a claim."
"""


def write_desk(folder, *, tasks, rows):
    (folder / "domain.yaml").write_text(DOMAIN)
    (folder / "agent.py").write_text(AGENT)
    with (folder / "parcels.jsonl").open("w") as file:
        for row in range(rows):
            parcel = {"id": f"P{row}", "owner": f"owner-{row}", "status": "moving", "locker": f"LK{row:06}"}
            print(json.dumps(parcel | {"grams": 100 + row % 900}), file=file)
    with (folder / "tasks.yaml").open("w") as file:
        for number in range(tasks):
            row = number * 7919 % rows
            line = f"It is {'damaged' if number % 10 else 'late'} - P{row}"
            file.write(TASK.format(number=number, id=f"P{row}", row=row, line=line))
    return folder


def run_desk(bench, desk, *flags, tasks, k):
    """Runs the desk in a new folder, and checks the verdict of every case."""
    folder = bench.folder()
    words = ("--agent", desk / "agent.py", "--user", "scripted", "-k", k, "--run-id", "r", "--json")
    usage = run(bench.evalctl, "run", desk, *words, *flags, cwd=folder)
    cases = json.loads((folder / "evals/runs/r/results.json").read_text())["cases"]
    wanted = [(k, k if number % 10 else 0) for number in range(tasks)]
    expect("trials graded and passed", [(case["graded"], case["passes"]) for case in cases] == wanted, True)
    if "--no-html" not in flags:
        expect("report.html", "claim-00000" in (folder / "evals/runs/r/report.html").read_text(), True)
    return usage
