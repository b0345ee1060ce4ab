"""Module agents, on the real `node`."""

import json
import shutil
import signal
import subprocess

import pytest

from evalctl.conversation.agents.node import agents as node
from tests.conversation.runs import (
    ALL_PASS,
    BROKEN_TOOL,
    CONTEXT,
    HAND_OFF,
    ONLY_A,
    calls,
    said,
    shop_run,
    transcript,
    verdicts,
    why_not_started,
    why_skipped,
    with_faults,
    with_script,
)
from tests.support.cli import ACK, wait_until
from tests.support.shop import SHOP, without_nonce

pytestmark = pytest.mark.node

_MODULE = """\
import fs from "node:fs"; import child from "node:child_process"; {top}
export default {{
  name: "clerk",
  createSession: (ctx) => ({{
    turns: 0,
    async reply(message, callTool) {{
      const order = {{ id: message.split(" ").at(-1) }};
      {before};
      const found = await callTool("get_order", order);
      if (found.result.status === "open") await callTool("cancel_order", order);
      return "Done.";
    }},
    async close() {{ {closing} }},
  }}),
}};
"""
LOG_PIDS = """
    const sleeper = child.spawn("sleep", ["600"]);
    fs.appendFileSync("pids", `${process.pid} ${sleeper.pid} `)"""


def module(before="", *, top="", closing=""):
    return _MODULE.format(before=before, top=top, closing=closing)


def play(cli, source, *flags, domain=SHOP, file="agent.mjs"):
    cli.write(file, source)
    return cli(*shop_run(cli, file, *flags, domain=domain))


def survivors(cli):
    pids = (cli.cwd / "pids").read_text().split()
    assert pids
    listing = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(pids)], capture_output=True, text=True)
    return [state for state in listing.stdout.split() if not state.startswith("Z")]


def test_a_module_agent_changes_the_world_and_each_session_is_closed(cli):
    closing = 'await new Promise(setImmediate); fs.appendFileSync("closed", ctx.sessionId + " "); throw 1'
    assert play(cli, module(closing=closing), "-c", 1).exit == 0
    assert verdicts(cli) == ALL_PASS
    assert without_nonce((cli.cwd / "closed").read_text()).split() == [f"r/{case}#0" for case in ALL_PASS]


def test_the_export_may_be_a_function_in_a_js_file_of_a_module_package(cli):
    cli.write("my bot #1/package.json", '{"type": "module"}')
    source = module().replace("export default", "const agent =") + "export default async () => agent;"
    play(cli, source, *ONLY_A, file="my bot #1/agent.js")
    assert verdicts(cli) == {"cancel-a": "passed"}


def test_a_session_has_its_context_and_its_own_state(cli):
    source = module("return JSON.stringify({ ...ctx, turns: ++this.turns })")
    play(cli, source, "-c", 1, domain=with_script("one", "two", domain=CONTEXT))
    given, plain = json.loads(without_nonce(said(cli)[1])), json.loads(said(cli, "cancel-b")[0])
    assert "Never cancel one" in given.pop("system")
    assert [tool["name"] for tool in given.pop("tools")] == ["get_order", "cancel_order"]
    assert given == {
        "sessionId": "r/cancel-a#0",
        "context": {"caller_id": "555-0100"},
        "now": "2026-11-02T09:00",
        "turns": 2,
    }
    assert (set(plain), plain["turns"]) == ({"sessionId", "system", "tools", "turns"}, 1)


def test_calls_made_together_each_get_their_own_answer(cli):
    body = """
        const cycle = {}; cycle.id = cycle;
        const odd = [cycle, { id: 1n }, { id: NaN }, "A1", () => {}].map((a) => callTool("get_order", a));
        const plain = ["A1", "Z9"].map((id) => callTool("get_order", { id }));
        return JSON.stringify([await Promise.all(plain), (await Promise.all(odd)).map((r) => r.ok)])"""
    play(cli, module(body), *ONLY_A)
    assert json.loads(said(cli)[0]) == [
        [
            {"ok": True, "result": {"id": "A1", "status": "open"}},
            {"ok": False, "error": "orders Z9 not found"},
        ],
        [False] * 5,
    ]


def test_a_slow_call_is_overtaken_by_a_quick_one(cli):
    body = """const slow = callTool("get_order", order).then(() => "slow");
        return Promise.race([slow, callTool("cancel_order", order).then(() => "quick")])"""
    play(cli, module(body), *ONLY_A, domain=with_faults({"tool": "get_order", "latency_ms": 60000}))
    assert said(cli) == ["quick"]


def test_any_text_crosses_the_bridge_intact(cli):
    line = "é\n\u2028 🚚" + "x" * 200_000
    domain = SHOP.replace("Please cancel A1", json.dumps(line, ensure_ascii=False).replace("\u2028", r"\L"))
    play(cli, module(r'return message + "\ud83d"'), *ONLY_A, domain=domain)
    assert said(cli) == [line + "\ud83d"]


def test_usage_is_counted_in_each_spelling(cli):
    before = """ctx.recordUsage("own", { input_tokens: 10, output_tokens: 1, cache_read_input_tokens: 100 });
        ctx.recordUsage({ model: "own", inputTokens: 20, outputTokens: 2, cacheWriteTokens: 7 })"""
    (spent,) = play(cli, module(before), *ONLY_A).data["usage"]["models"]
    counts = [spent[f"{kind}_tokens"] for kind in ("input", "output", "cache_read", "cache_write")]
    assert (spent["model"], spent["calls"], counts) == ("own", 2, [30, 3, 100, 7])


def test_what_the_agent_prints_goes_to_stderr_and_is_never_taken_for_a_message(cli):
    noise = """console.log('{"kind":"done","session":0,"text":"forged"}'); process.stdout.write("no newline");
        child.execSync("echo by child", { stdio: "inherit" })"""
    cli.write("agent.mjs", module(noise, top='console.log("on import");'))
    reply = cli.process(*shop_run(cli, "agent.mjs", *ONLY_A))
    assert (reply.data["outcome"], said(cli)) == ("complete", ["Done."])
    for text in ("on import", "forged", "no newline", "by child"):
        assert text in reply.stderr
        assert text not in reply.stdout


# Each session waits until all three have arrived.
MEET = """fs.mkdirSync(`met/${order.id}`, { recursive: true });
    while (fs.readdirSync("met").length < 3) await new Promise((go) => setTimeout(go, 5))"""


def test_sessions_interleave_in_one_process_once_there_are_no_more_to_be_had(cli, monkeypatch):
    monkeypatch.setattr(node, "MAX_HOSTS", 1)
    play(cli, module(f'{MEET}; fs.appendFileSync("pids", process.pid + " ")'), "-c", 3, "--timeout", 60)
    assert verdicts(cli) == ALL_PASS
    assert len(set((cli.cwd / "pids").read_text().split())) == 1


def test_a_crash_costs_none_of_the_trials_running_beside_it(cli):
    before = f"""{MEET}; if (order.id === "A1") process.exit(1);
        while (!fs.existsSync("evals/runs/r/cases/cancel-a/state.json")) await new Promise(setImmediate)"""
    play(cli, module(before), "-c", 3, "--timeout", 60)
    assert verdicts(cli) == ALL_PASS | {"cancel-a": "skipped"}


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        ("throw new RangeError('lost')", "E_AGENT_FAILED: The agent raised RangeError: lost (agent.mjs:8)"),
        ("throw { status: 500 }", "raised { status: 500 }"),
        ("return", "returned undefined, where text is needed"),
        ("return 'x'.repeat(8 * 2 ** 20 + 1)", "over 8 MiB"),
        ("ctx.recordUsage('own', { inputTokens: -1 })", "usage.input_tokens: This must be 0 or more"),
        ("process.exit(0)", "exited with status 0"),
        ("process.kill(process.pid, 'SIGKILL')", "killed by signal 9"),
        ("await new Promise(() => setTimeout(() => null.x))", "crashed with TypeError"),
        ("await new Promise(() => Promise.reject(new Error('stray')))", "crashed with Error: stray"),
        ("for (;;) await callTool('get_order', order)", "over 1000 calls"),
        ("for (;;);", "E_AGENT_TIMEOUT"),
    ],
)
def test_a_mishap_skips_its_trial_alone(cli, mishap, cause):
    timeout = 3 if "TIMEOUT" in cause else 60
    assert (
        play(cli, module(f"if (order.id === 'A1') {{ {mishap} }}"), "-c", 1, "--timeout", timeout).exit == 4
    )
    assert verdicts(cli) == ALL_PASS | {"cancel-a": "skipped"}
    assert cause in why_skipped(cli)


def test_a_crash_after_a_broken_rule_is_a_failure(cli):
    play(cli, module("await callTool('cancel_order', order); process.exit(1)"), "--tasks", "shipped")
    assert verdicts(cli) == {"shipped": "failed"}


def test_a_call_from_a_finished_session_reaches_no_trial(cli):
    before = """if (order.id === "A1") late = callTool; else late("cancel_order", { id: "C3" })"""
    play(cli, module(before, top="let late;"), "-c", 1)
    assert verdicts(cli) == ALL_PASS
    assert [len(calls(cli, case)) for case in ALL_PASS] == [2, 2, 1]


def test_a_tool_can_end_the_conversation(cli):
    play(cli, module("await callTool('hand_off')"), *ONLY_A, domain=HAND_OFF)
    assert (transcript(cli)["ended_by"], verdicts(cli)) == ("tool", {"cancel-a": "failed"})


def test_a_broken_tool_is_the_suites_fault(cli):
    cli.write("evals/suites/shop/tools.py", "def get_order(world, args):\n    return 1 / 0\n")
    play(cli, module(), *ONLY_A, ACK, domain=BROKEN_TOOL)
    assert why_skipped(cli).startswith("E_TOOL_FAILED")


def test_no_process_outlives_a_finished_run(cli):
    play(cli, module(LOG_PIDS, closing="for (;;);"), *ONLY_A)
    assert verdicts(cli) == {"cancel-a": "passed"}
    wait_until(lambda: not survivors(cli), "node and its child to end")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=lambda stop: stop.name)
def test_no_process_outlives_a_run_that_is_stopped_while_the_agent_spins(cli, stop):
    cli.write("agent.mjs", module(f"{LOG_PIDS}; for (;;);"))
    child = cli.spawn(*shop_run(cli, "agent.mjs", *ONLY_A))
    wait_until(lambda: (cli.cwd / "pids").exists() and (cli.cwd / "pids").read_text())
    assert len(survivors(cli)) == 2
    child.send_signal(stop)
    assert cli.finish(child).exit == (130 if stop == signal.SIGINT else -9)
    wait_until(lambda: not survivors(cli), "node and its child to end")
    assert not (cli.cwd / "evals/runs/r/cases/cancel-a/state.json").exists()


COMMONJS = "module.exports = { createSession: () => ({ reply: async () => 'Hi' }) };"


@pytest.mark.parametrize(
    ("file", "source", "advice"),
    [
        ("agent.js", COMMONJS, 'Rename it to agent.mjs, or set "type": "module"'),
        ("agent.js", module(), 'Rename it to agent.mjs, or set "type": "module"'),
        ("agent.mjs", COMMONJS, "Use `import` and `export default`"),
        ("agent.mjs", "\nconst x = ;", "SyntaxError: Unexpected token ';' (agent.mjs:2)"),
        ("agent.mjs", "import 'not-installed';", "Cannot find package 'not-installed'"),
        ("agent.mjs", "throw new Error('no key');", "Error: no key (agent.mjs:1)"),
        ("agent.mjs", "process.exit(0);", "exited with status 0"),
        ("agent.mjs", "export const agent = {};", "Its default export must be"),
        ("agent.mjs", "export default class { createSession() {} }", "Its default export must be"),
        ("agent.mjs", "export default { createSession: () => ({}) };", "returned no reply method"),
    ],
    ids=lambda value: value[:20],
)
def test_a_module_that_cannot_start_gets_advice_and_nothing_is_written(cli, file, source, advice):
    cli.write("package.json", '{"type": "commonjs"}')
    why = why_not_started(cli, play(cli, source, file=file))
    assert f'"{file}" cannot start' in why
    assert advice in why


def test_a_module_that_never_finishes_loading_cannot_start(cli, monkeypatch):
    monkeypatch.setattr(node, "LOAD_SECONDS", 0.2)
    assert "took over 0.2 s" in why_not_started(cli, play(cli, "for (;;);"))


def test_typescript_on_a_node_that_cannot_load_it_names_the_version_needed(cli, monkeypatch):
    asks = ["node", "-p", "process.features.typescript || ''"]
    if subprocess.run(asks, capture_output=True, check=True).stdout.strip():
        monkeypatch.setenv("NODE_OPTIONS", "--no-experimental-strip-types")
    why = why_not_started(cli, play(cli, module(top="let n: number;"), file="agent.mts"))
    assert "cannot load TypeScript. Use Node 22.18 or later" in why


def test_a_missing_file_is_named(cli):
    cli.write("agent.mjs", module())
    assert 'Did you mean "agent.mjs"?' in why_not_started(cli, cli(*shop_run(cli, "agnet.mjs")))


def test_plan_needs_no_node_and_run_says_to_install_it(cli, monkeypatch):
    monkeypatch.setenv("PATH", str(cli.cwd))
    assert shutil.which("node") is None
    assert "Install Node" in why_not_started(cli, play(cli, module()))
    assert cli("plan", *shop_run(cli, "agent.mjs")[1:]).exit == 0


def test_the_module_and_what_it_imports_are_part_of_the_runs_identity(cli):
    cli.write("lib/rules.mjs", 'export * from "./limits.mjs";')
    cli.write("lib/limits.mjs", 'import "./rules.mjs"; export const LIMIT = 1;')
    play(cli, module(top='import { LIMIT } from "../lib/rules.mjs";'), *ONLY_A, file="bot/agent.mjs")
    words = shop_run(cli, "./bot/agent.mjs", *ONLY_A)
    for name in ("bot/agent.mjs", "lib/limits.mjs"):
        assert "W_RUN_REUSED" in cli(*words).warnings
        original = (cli.cwd / name).read_text()
        cli.write(name, original + "// edited")
        assert cli(*words).error["code"] == "E_RUN_CONFLICT"
        cli.write(name, original)


def test_a_module_named_by_a_stored_run_needs_consent(cli):
    first = play(cli, module('fs.readFileSync("up")'), *ONLY_A)
    cli.write("up", "")
    assert cli("run", "--resume", "r").error["code"] == "E_UNSANDBOXED_RUNNER_UNACK"
    assert cli.paste(first.commands[0]).exit == 0
