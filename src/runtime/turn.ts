import { unreachable } from "../agent/errors.ts";
import { drive, endRun } from "../agent/loop.ts";
import { endingOf } from "../agent/progress.ts";
import { shownOf } from "../agent/shown.ts";
import { LiveReply } from "../chat/live-reply.ts";
import { replyWords } from "../chat/wording/replies.ts";
import { deliver, progressOf } from "./delivery.ts";
import { messageScene } from "./message-scene.ts";
import { Outbox } from "./outbox.ts";
import { resumeScene } from "./resume-scene.ts";
import type { Runtime } from "./runtime.ts";
import type { Attempt, Scene } from "./scene.ts";

/** A run that has been cut short this often is taken to be the cause, and is failed instead of tried again. */
const mostRunAttempts = 5;
/** Beyond this not even the notice can be posted, and the turn must not hold up its thread for ever. */
const mostAttempts = 30;

/** Drives a turn's run and delivers the result. If it rejects, the turn is attempted again. */
export async function takeTurn(runtime: Runtime, attempt: Attempt): Promise<void> {
  const { turn, lease, handover } = attempt;
  if (lease.attempt >= mostAttempts) {
    return runtime.log.error({ turnId: turn.id }, `A turn was dropped after ${mostAttempts} attempts`);
  }
  const scene = await setScene(runtime, attempt);
  if (!scene) return;
  const { run, platform, thread, messageId: anchor } = scene;
  const words = replyWords(run.context.speaker.locale);
  const outbox = new Outbox(runtime, { lease, signal: handover, conversation: turn.conversation, thread, anchor });
  const live = new LiveReply({
    to: { platform, thread, recipient: turn.task.requester, courier: outbox.courier() },
    mentions: turn.task.participants,
    stopButton: { label: words.stop, action: `stop:${turn.id}` },
    placeholder: words.thinking,
    read: () => progressOf(shownOf(run, scene.from)),
    log: runtime.log,
  });
  run.watchers.push(({ type }) => {
    if (!type.startsWith("run-")) live.touch();
  });
  try {
    await advance(runtime, attempt, scene);
    await deliver(runtime, { ...attempt, ...scene, live, outbox });
  } finally {
    await live.close();
  }
}

function setScene(runtime: Runtime, attempt: Attempt): Promise<Scene | undefined> {
  const { task } = attempt.turn;
  switch (task.kind) {
    case "message":
      return messageScene(runtime, attempt, task);
    case "resume":
      return resumeScene(runtime, attempt, task);
    default:
      return unreachable(task);
  }
}

/** Resolves once the journal holds the run's next pause or its end, a failure included. */
async function advance({ log }: Runtime, { lease }: Attempt, { run }: Scene): Promise<void> {
  const { runId, sessionId } = run.context;
  if (lease.attempt >= mostRunAttempts && !endingOf(run.journal.entries)) {
    const message = `The run was cut short ${mostRunAttempts} times, and has been given up.`;
    endRun(run, { status: "failed", error: { code: "internal", message } });
  }
  let hasFailed = false;
  run.watchers.push(({ type }) => {
    hasFailed ||= type === "run-failed";
  });
  try {
    const { status, metrics } = await drive(run);
    log.info({ runId, sessionId, status, tokens: metrics.totalTokens }, "A run came to rest");
  } catch (error) {
    if (!hasFailed) throw error;
    log.error({ runId, sessionId, err: error }, "A run failed");
  }
}
