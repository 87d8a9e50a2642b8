import { type ChildProcess, fork } from "node:child_process";
import { createRequire } from "node:module";
import { messageOf, RingiError } from "../../agent/errors.ts";
import type { Document } from "../document.ts";
import { deferred } from "./deferred.ts";
import type { DocumentFile } from "./formats.ts";
import { LIMITS, type Limits, MEGABYTE } from "./limits.ts";
import { Refusal, type RefusalReason, tooLarge } from "./refusal.ts";

export interface Job {
  file: DocumentFile;
  limits: Limits;
}

export type Outcome =
  { kind: "read"; document: Document } | { kind: "refused"; reason: RefusalReason; message: string };

/** Two, so that a long PDF does not hold up a question's attachment. */
const WORKERS = 2;
const IDLE_MS = 30_000;

/**
 * A process, kept from one file to the next. A thread would not do: its memory cap leaves out buffers, which is
 * where a compressed stream unpacks, and a failed allocation in it can end the whole bot.
 */
class Worker {
  #process: ChildProcess | undefined;
  #retirement: NodeJS.Timeout | undefined;

  async parse(job: Job, signal: AbortSignal | undefined): Promise<Outcome> {
    signal?.throwIfAborted();
    clearTimeout(this.#retirement);
    if (!this.#process?.connected) this.#process = start();
    try {
      const outcome = await ask(this.#process, job, signal);
      this.#retirement = setTimeout(() => this.#stop(), IDLE_MS).unref();
      return outcome;
    } catch (error) {
      this.#stop();
      if (error instanceof Refusal) return { kind: "refused", reason: error.reason, message: error.message };
      throw error;
    }
  }

  #stop(): void {
    this.#process?.kill("SIGKILL");
    this.#process = undefined;
  }
}

function start(): ChildProcess {
  const child = fork(createRequire(import.meta.url).resolve("#built/src/knowledge/readers/worker.js"), {
    execArgv: ["--disallow-code-generation-from-strings", `--max-old-space-size=${LIMITS.memoryBytes / MEGABYTE}`],
    // Code that parses strangers' files is given none of the bot's secrets.
    env: { TZ: "UTC", LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  // Only a job's deadline keeps the bot's process alive, and only a job has a use for an error.
  child.on("error", () => {}).unref();
  child.channel?.unref();
  return child;
}

function ask(child: ChildProcess, job: Job, signal: AbortSignal | undefined): Promise<Outcome> {
  const { seconds, memoryBytes } = job.limits;
  const { promise, resolve, reject } = deferred<Outcome>();
  const abort = (): void => reject(signal?.reason);
  const fail = (cause: unknown): void => {
    const remedy = "Check that Ringi is fully installed and may start processes.";
    reject(new RingiError("internal", `The reader of ${job.file.name} stopped (${messageOf(cause)}). ${remedy}`));
  };
  const exit = (code: number | null, killedBy: string | null): void => {
    // The worker's watchdog kills it, or V8 aborts.
    if (killedBy !== "SIGKILL" && killedBy !== "SIGABRT") fail(killedBy ?? `exit code ${code}`);
    else reject(tooLarge(`reading it needs more memory than is free or allowed (${memoryBytes / MEGABYTE} MB)`));
  };
  const deadline = setTimeout(() => {
    reject(new Refusal("too-slow", `reading it took more than ${seconds} seconds. Split it into smaller files.`));
  }, seconds * 1000);
  signal?.addEventListener("abort", abort);
  child.on("message", resolve).on("exit", exit).on("error", fail);
  // A failed write means that the process has gone, and its exit says why.
  if (child.connected) child.send(job, () => {});
  return promise.finally(() => {
    clearTimeout(deadline);
    signal?.removeEventListener("abort", abort);
    child.off("message", resolve).off("exit", exit).off("error", fail);
  });
}

const free = Array.from({ length: WORKERS }, () => new Worker());
const waiting = new Set<(worker: Worker) => void>();

export async function parseInWorker(job: Job, signal: AbortSignal | undefined): Promise<Outcome> {
  signal?.throwIfAborted();
  const worker = free.pop() ?? (await nextFree(signal));
  try {
    return await worker.parse(job, signal);
  } finally {
    const [next] = waiting;
    if (next) next(worker);
    else free.push(worker);
  }
}

function nextFree(signal: AbortSignal | undefined): Promise<Worker> {
  return new Promise((resolve, reject) => {
    const take = (worker: Worker): void => {
      waiting.delete(take);
      signal?.removeEventListener("abort", leave);
      resolve(worker);
    };
    const leave = (): void => {
      waiting.delete(take);
      reject(signal?.reason);
    };
    waiting.add(take);
    signal?.addEventListener("abort", leave, { once: true });
  });
}
