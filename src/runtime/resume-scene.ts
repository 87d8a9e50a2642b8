import { settlePause } from "../agent/decisions.ts";
import { openPauses } from "../agent/progress.ts";
import { openRun } from "../agent/run.ts";
import { refreshCards } from "./request-cards.ts";
import { platformOf, type Runtime } from "./runtime.ts";
import { type Attempt, type Scene, situate } from "./scene.ts";
import type { TaskOf } from "./task.ts";

/** Prepares a paused run to go on with a decision. Gives nothing if the run no longer waits for it. */
export async function resumeScene(
  runtime: Runtime,
  attempt: Attempt,
  task: TaskOf<"resume">,
): Promise<Scene | undefined> {
  const { turn, lease, handover, stop } = attempt;
  const request = await runtime.store.requests.get(task.requestId);
  if (!request?.outcome) return undefined;
  const { runId, sessionId, thread, messageId, pause, outcome } = request;
  const platform = platformOf(runtime, thread.platform);
  // Whoever decided has redrawn the cards already, unless their process died first.
  const [situation] = await Promise.all([
    situate(runtime, platform, turn, thread, request.locale),
    refreshCards(runtime, request),
  ]);
  const sessions = runtime.store.sessionsUnder(lease);
  const { log } = runtime;
  const run = await openRun(runtime.agent.options, {
    runId,
    sessionId,
    sessions,
    ...situation,
    signal: stop,
    handover,
    log,
  });
  const { entries } = run.journal;
  if (openPauses(entries).some(({ id }) => id === pause.id)) settlePause(run, pause, outcome);
  const from = entries.findIndex((entry) => entry.type === "decided" && entry.pauseId === pause.id);
  return from < 0 ? undefined : { run, from, platform, thread, messageId, request };
}
