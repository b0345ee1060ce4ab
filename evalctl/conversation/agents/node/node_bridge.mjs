// Hosts a module agent for evalctl: node node_bridge.mjs AGENT_FILE CHANNEL_FD
//
// The channel is a socket that carries one JSON message a line, so stdout and stderr stay the agent's.
// In:  open, turn, result, close, quit.  Out: ready, unfit, crash, done, raised, call, usage, closed.
import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { Socket } from "node:net";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import { Worker } from "node:worker_threads";

const [file, descriptor] = process.argv.splice(2);
const channel = new Socket({ fd: Number(descriptor) });
const send = (message) => channel.write(JSON.stringify(message) + "\n");

// stdin closes when evalctl ends, however it ends. A thread of its own sees that even while the agent
// spins, and kills the whole process group.
const WATCHDOG = `import("node:net").then(({ Socket }) =>
  new Socket({ fd: 0, writable: false }).on("error", () => {}).on("close", () => process.kill(0, "SIGKILL")).resume())`;
new Worker(WATCHDOG, { eval: true, execArgv: [] }).unref();

const USAGE_NAMES = {
  input_tokens: ["inputTokens"],
  output_tokens: ["outputTokens"],
  cache_read_tokens: ["cacheReadTokens", "cache_read_input_tokens"],
  cache_write_tokens: ["cacheWriteTokens", "cache_creation_input_tokens"],
};

function describe(error) {
  if (!(error instanceof Error)) return inspect(error);
  const frames = String(error.stack).split("\n").filter((line) => /^\s+at /.test(line));
  const own = frames.find((line) => line.includes("/") && !/node:|node_modules|node_bridge/.test(line));
  const place = own?.match(/([^/]+:\d+):\d+\)?$/);
  return `${error.name}: ${error.message}${place ? ` (${place[1]})` : ""}`;
}

// What JSON cannot hold becomes null, which every tool refuses, instead of being changed on the way.
function asJson(args) {
  try {
    return JSON.stringify(args ?? {}, (_, value) => {
      if (typeof value === "number" && !Number.isFinite(value)) throw new RangeError();
      return value;
    }) ?? "null";
  } catch {
    return "null";
  }
}

function usageOf(first, second) {
  const given = typeof first === "string" ? { ...second, model: first } : { ...first };
  const usage = { model: given.model };
  for (const [name, others] of Object.entries(USAGE_NAMES)) {
    usage[name] = [name, ...others].map((key) => given[key]).find((value) => value != null);
  }
  return usage;
}

async function load() {
  const exported = (await import(pathToFileURL(file))).default;
  const { cache } = createRequire(import.meta.url);
  if (realpathSync(file) in cache) return { unfit: "commonjs" };
  const isClass = typeof exported === "function" && /^class\b/.test(Function.prototype.toString.call(exported));
  const agent = typeof exported === "function" && !isClass ? await exported() : exported;
  return typeof agent?.createSession === "function" ? { agent } : { unfit: "export" };
}

function serve(agent) {
  const sessions = new Map();
  const waiting = new Map();
  const closing = new Set();
  let calls = 0;

  async function answer(session, work) {
    try {
      const value = await work();
      const text = typeof value === "string" ? value : null;
      send({ kind: "done", session, text, type: value === null ? "null" : typeof value });
    } catch (error) {
      send({ kind: "raised", session, cause: describe(error) });
    }
  }

  // Calls are one batch until the agent is given a result, as those of one Promise.all are.
  function callTool(session) {
    let sameBatch = false;
    return (name, args) =>
      new Promise((resolve) => {
        waiting.set(++calls, (result) => {
          sameBatch = false;
          resolve(result);
        });
        send({ kind: "call", session, call: calls, name: String(name), args: asJson(args), sameBatch });
        sameBatch = true;
      });
  }

  const handlers = {
    open: ({ session, given }) =>
      answer(session, async () => {
        const recordUsage = (...args) => void send({ kind: "usage", session, usage: usageOf(...args) });
        const made = await agent.createSession({ ...given, recordUsage });
        if (typeof made?.reply !== "function") throw new TypeError("createSession() returned no reply method");
        sessions.set(session, made);
      }),
    turn: ({ session, text }) => answer(session, () => sessions.get(session).reply(text, callTool(session))),
    result({ call, result }) {
      waiting.get(call)(result);
      waiting.delete(call);
    },
    close({ session }) {
      const made = sessions.get(session);
      sessions.delete(session);
      const closed = (async () => made?.close?.())()
        .catch((error) => console.error(`The agent's close() raised ${describe(error)}`))
        .then(() => send({ kind: "closed", session }))
        .then(() => closing.delete(closed));
      closing.add(closed);
    },
    async quit() {
      await Promise.all(closing);
      channel.end(() => process.exit(0));
    },
  };
  createInterface({ input: channel }).on("line", (line) => {
    const message = JSON.parse(line);
    handlers[message.kind](message);
  });
}

// An error while loading is left uncaught, because only then does Node print where a syntax error is.
process.on("uncaughtExceptionMonitor", (error) =>
  send({ kind: "crash", cause: describe(error), code: String(error?.code) }),
);
channel.on("error", () => {}); // evalctl is gone, which the watchdog deals with.
const { agent, unfit } = await load();
if (agent) serve(agent);
send(agent ? { kind: "ready" } : { kind: "unfit", code: unfit });
