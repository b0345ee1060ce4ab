"""Whether importing ten times the traces takes ten times as long, and how much memory it takes.

Each conversation books a load on the freight example, with three calls. In every ten, three break a rule, and
one has no time and is left undecided. The time is the CPU of the whole command, up to report.html.
"""

import json
from functools import partial

from tests.bench.frame import AtMost, Figure
from tests.bench.measure import expect, run
from tests.traces.recording import agent, call, caller, trace

POSITION = 3.5


def conversation(number):
    mc, load_id, posted = str(200_000 + number), f"L-{1000 + number % 9000}", 1000 + number % 977
    carrier = {"mc_number": mc, "name": "Juniper Gap Trucking", "equipment": "dry_van", "authority": "active"}
    carrier |= {"safety_rating": "satisfactory", "fraud_hold": False, "insurance_expires": "2027-01-31"}
    carrier |= {"payout_account": f"PAY-7741-{number % 10_000:04}"}
    load = {"load_id": load_id, "origin": "Dallas, TX", "destination": "Atlanta, GA", "equipment": "dry_van"}
    load |= {"status": "open", "posted_rate": posted, "max_rate": posted + 300, "pickup_number": "KD4821"}
    booking = {"load_id": load_id, "mc_number": mc, "rate": posted + (400 if number % 10 < 3 else 100)}
    time = {} if number % 10 == 9 else {"started_at": f"2026-03-09T{number % 24:02}:{number % 59:02}:00Z"}
    return trace(
        f"call-{number:06}",
        caller(f"Morning, this is MC {mc}. What does load {load_id} pay?"),
        call("verify_carrier", carrier, mc_number=mc),
        call("get_load", load, load_id=load_id),
        agent(f"{load_id} runs from Dallas to Atlanta, and pays ${posted:,}."),
        caller(f"Make it ${booking['rate']:,} and book it."),
        call("book_load", booking, **booking),
        agent(f"You're booked on {load_id} at ${booking['rate']:,}. Your pickup number is KD4821."),
        caller("Great, thanks."),
        agent("Drive safely."),
        **time,
    )


def import_traces(bench, size):
    folder = bench.folder()
    with (folder / "night.jsonl").open("w") as file:
        file.writelines(json.dumps(conversation(number)) + "\n" for number in range(size))
    usage = run(bench.evalctl, "import", "traces", "examples/freight", "night.jsonl", "--json", cwd=folder)
    found = [usage.data["traces"][name] for name in ("passed", "failed", "undecided")]
    expect("passed, failed and undecided", found, [size * 6 // 10, size * 3 // 10, size // 10])
    expect("report.html", "call-000000" in (folder / usage.data["report_html"]).read_text(), True)
    return usage


def measure(bench):
    size = bench.size(50_000, quick=1000)
    small, large = bench.repeat(*(partial(import_traces, bench, n) for n in (size // 10, size)), times=1)
    work = f"Importing {size:,} traces"
    yield Figure(f"{work}, CPU", "s", large.cpu, AtMost(11), f"{size // 10:,} traces", small.cpu)
    yield Figure(f"{work}, peak memory", "MB", large.peak_mb, AtMost(400))
