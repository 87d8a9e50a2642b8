import { unlessAborted } from "./abort.ts";
import type { CallResult } from "./entries.ts";
import { messageOf, unreachable } from "./errors.ts";
import { interrupted, type Plan, planCall } from "./plan-call.ts";
import { type CallProgress, unfinishedCalls } from "./progress.ts";
import { describeCall } from "./result.ts";
import type { Run } from "./run.ts";
import type { Tool } from "./tool.ts";
import { resultText } from "./verdict.ts";

/** Takes each call as far as it can go, all at once. */
export async function callTools(run: Run, calls: CallProgress[], tools: Map<string, Tool>): Promise<void> {
  const settled = await Promise.allSettled(calls.map((progress) => advance(run, progress, tools)));
  for (const each of settled) if (each.status === "rejected") throw each.reason;
}

async function advance(run: Run, progress: CallProgress, tools: Map<string, Tool>): Promise<void> {
  const plan = await unlessAborted(planCall(progress, tools, run.context), run.context.signal);
  const personal = tools.get(progress.call.name)?.personal;
  switch (plan.kind) {
    case "pause":
      return run.journal.add({ type: "paused", pause: plan.pause });
    case "finish":
      return finishCall(run, progress, { ...plan.result, ...(personal && { personal }) });
    case "execute": {
      const result = await execute(run, progress, plan);
      finishCall(run, { ...progress, startedWith: plan.args }, { ...result, ...(personal && { personal }) });
      return run.journal.save();
    }
    default:
      return unreachable(plan);
  }
}

async function execute(
  run: Run,
  { call }: CallProgress,
  plan: Extract<Plan, { kind: "execute" }>,
): Promise<CallResult> {
  const { context, journal } = run;
  // Saved first: after a crash, a call that may have started must never look like one that has not.
  journal.add({ type: "call-started", callId: call.id, args: plan.args });
  await journal.save();
  run.handover?.throwIfAborted();
  if (context.signal.aborted) return { status: "skipped", content: notRun };
  context.emit({ type: "tool-call-started", callId: call.id, name: call.name, args: plan.args });
  const began = performance.now();
  const idempotencyKey = `${context.runId}:${call.id}`;
  try {
    const work = (async () => plan.tool.execute?.(plan.value, { ...context, idempotencyKey }))();
    const content = resultText(await unlessAborted(work, context.signal));
    return { status: "ok", content, ms: performance.now() - began };
  } catch (error) {
    run.handover?.throwIfAborted();
    if (context.signal.aborted) return { status: "unknown", content: interrupted };
    context.log.warn({ runId: context.runId, tool: call.name, err: error }, "A tool failed");
    return { status: "error", content: `The tool failed: ${messageOf(error)}`, ms: performance.now() - began };
  }
}

function finishCall(run: Run, progress: CallProgress, result: CallResult): void {
  const state = JSON.stringify(run.context.state);
  const changed = state === run.savedState ? undefined : JSON.parse(state);
  run.savedState = state;
  run.journal.add({ type: "call-finished", callId: progress.call.id, ...result }, changed);
  run.context.emit({ type: "tool-call-completed", call: describeCall({ ...progress, result }) });
}

const notRun = "The run ended before this call was made.";

/** A run that ends early leaves no call without a result. */
export function abandonCalls(run: Run): void {
  for (const progress of unfinishedCalls(run.journal.entries)) {
    const started = progress.startedWith !== undefined;
    finishCall(
      run,
      progress,
      started ? { status: "unknown", content: interrupted } : { status: "skipped", content: notRun },
    );
  }
}
