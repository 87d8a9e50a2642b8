import { Worker } from "node:worker_threads";
import { messageOf } from "../../agent/errors.ts";
import { parse } from "./parse.ts";
import type { Job, Outcome } from "./pool.ts";
import { damaged, Refusal } from "./refusal.ts";

const memoryCap = new Float64Array(new SharedArrayBuffer(8)).fill(Infinity);
new Worker(new URL("./watchdog.js", import.meta.url), { workerData: memoryCap, execArgv: [] }).unref();

// A terminal or a service manager signals every process of the bot, which then finishes the work in hand.
process.on("SIGINT", () => {}).on("SIGTERM", () => {});
// PDF.js leaves promises rejected behind it when a file is damaged.
process.on("unhandledRejection", () => {});
process.on("disconnect", () => process.exit());

process.on("message", async (job: Job) => {
  memoryCap[0] = job.limits.memoryBytes;
  process.send?.(await outcomeOf(job));
});

async function outcomeOf({ file, limits }: Job): Promise<Outcome> {
  try {
    return { kind: "read", document: await parse(file, limits) };
  } catch (error) {
    const cause = messageOf(error).slice(0, 200).replace(/\.$/, "");
    const { reason, message } = error instanceof Refusal ? error : damaged(cause);
    return { kind: "refused", reason, message };
  }
}
