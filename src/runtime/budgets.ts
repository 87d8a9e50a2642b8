import type { Thread } from "../chat/identity.ts";
import type { Runtime } from "./runtime.ts";
import type { Attempt, Scene } from "./scene.ts";
import { nextRuns } from "./schedules/times.ts";
import type { Spending } from "./spending.ts";

interface Overrun {
  limit: "rate" | "person" | "workspace";
  resetsAt: Date;
}

function bucketOf({ settings }: Runtime, { turn }: Attempt, thread: Thread): Omit<Spending, "turnId" | "tokens"> {
  const [resetsAt = new Date()] = nextRuns("0 0 * * *", settings.timeZone ?? "UTC", 1);
  const account = turn.task.requester.id;
  // Discord's direct messages are in no server, and one person's must not use up everybody's.
  return { account, workspace: `${thread.platform}:${thread.workspace || account}`, resetsAt };
}

/** The limit that keeps a message from the model, if one does. A run that has begun is allowed to finish. */
export async function findOverrun(runtime: Runtime, attempt: Attempt, thread: Thread): Promise<Overrun | undefined> {
  const { messagesPerMinute, dailyTokens } = runtime.settings.limits;
  const { spending } = runtime.store;
  if (messagesPerMinute) {
    const { position, resetsAt } = await spending.pace(attempt.turn.id);
    if (position > messagesPerMinute) return { limit: "rate", resetsAt };
  }
  if (!dailyTokens || (await hasBegun(runtime, attempt))) return undefined;
  const bucket = bucketOf(runtime, attempt, thread);
  const totals = await spending.totals(bucket);
  const limit = (["person", "workspace"] as const).find((each) => totals[each] >= (dailyTokens[each] ?? Infinity));
  return limit && { limit, resetsAt: bucket.resetsAt };
}

async function hasBegun({ store }: Runtime, { turn, lease }: Attempt): Promise<boolean> {
  if (lease.attempt === 0) return false;
  const [run, posted] = await Promise.all([store.sessions.run(turn.id), store.posts.ofOwner(turn.id)]);
  return run !== undefined || posted.some(({ name }) => name.startsWith("page:"));
}

export async function recordSpending(runtime: Runtime, attempt: Attempt, { run, from, thread }: Scene): Promise<void> {
  if (!runtime.settings.limits.dailyTokens) return;
  const replies = run.journal.entries.slice(from).filter((entry) => entry.type === "reply");
  const tokens = replies.reduce((sum, { usage }) => sum + usage.totalTokens, run.unreportedTokens);
  await runtime.store.spending.record({ ...bucketOf(runtime, attempt, thread), turnId: attempt.turn.id, tokens });
}
