import { fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

const deadlineMs = 240_000;
const running = new Set();

/** No key, proxy or tracing setting of the caller's reaches a child. */
export const baseEnv = {
  PATH: process.env.PATH,
  NODE_ENV: "production",
  OPENAI_API_KEY: "unused",
  OPENAI_AGENTS_DISABLE_TRACING: "1",
  LANGSMITH_TRACING: "false",
  MASTRA_TELEMETRY_DISABLED: "1",
  DO_NOT_TRACK: "1",
};

export const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/** Starts a program that calls `serve`. Each of its functions becomes a method of the result. */
export async function startChild(program, { args = [], env = {}, execArgv = [], cwd } = {}) {
  // BENCH_PROFILE names a folder for the CPU profile of every child.
  const profile = process.env.BENCH_PROFILE ? ["--cpu-prof", "--cpu-prof-dir", process.env.BENCH_PROFILE] : [];
  const child = fork(pathOf(program), args, {
    cwd,
    env: { ...baseEnv, ...env },
    execArgv: ["--expose-gc", ...profile, ...execArgv],
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  const waiting = new Map();
  const answerTo = (id, what) =>
    new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error(`${program}: ${what} took too long`)), deadlineMs);
      waiting.set(id, ({ value, error }) => {
        clearTimeout(timer);
        waiting.delete(id);
        if (error) reject(new Error(`${program} ${args.join(" ")}: ${error}`));
        else resolve(value);
      });
    });
  child.on("message", (answer) => waiting.get(answer.id)?.(answer));
  const exited = once(child, "exit").then(() => {
    running.delete(stop);
    for (const settle of waiting.values()) settle({ error: "the process ended" });
  });
  const stop = () => {
    if (child.connected) child.disconnect();
    return exited;
  };
  running.add(stop);

  let serial = 0;
  const method = (name) => {
    return (...values) => {
      child.send({ id: ++serial, name, values });
      return answerTo(serial, name);
    };
  };
  const names = await answerTo(0, "starting");
  return Object.fromEntries([...names.map((name) => [name, method(name)]), ["stop", stop]]);
}

export async function stopChildren() {
  // The newest go first, so that no bot outlives its stand-in.
  for (const stop of [...running].reverse()) await stop();
}

/** The child's side. The process ends with its parent. */
export function serve(functions) {
  process.on("disconnect", () => process.exit());
  process.on("message", async ({ id, name, values }) => {
    try {
      process.send({ id, value: await functions[name](...values) });
    } catch (error) {
      process.send({ id, error: error.stack });
    }
  });
  process.send({ id: 0, value: Object.keys(functions) });
}
