import type { RunInput } from "../agent/entries.ts";
import { openRun } from "../agent/run.ts";
import type { Thread } from "../chat/identity.ts";
import type { Platform } from "../chat/platform.ts";
import { replyWords } from "../chat/wording/replies.ts";
import { openAttachments } from "./attachments.ts";
import { persist } from "./persist.ts";
import { platformOf, type Runtime } from "./runtime.ts";
import { type Attempt, runRequestFor, type Scene, situate } from "./scene.ts";
import type { TaskOf } from "./task.ts";
import { threadContext } from "./thread-context.ts";

/** For somebody whose locale the platform has not told. */
export function localeHint(text: string): string | undefined {
  return /[ぁ-ヺ]/.test(text) ? "ja" : undefined;
}

/** Prepares the run that answers a message. */
export async function messageScene(runtime: Runtime, attempt: Attempt, task: TaskOf<"message">): Promise<Scene> {
  const { turn, handover } = attempt;
  const { message, requester, schedule } = task;
  const platform = platformOf(runtime, message.thread.platform);
  const [situation, said, context] = await Promise.all([
    situate(runtime, platform, turn, message.thread, localeHint(message.text)),
    platform.readable(message.text, message.thread).then((text) => text.trim()),
    threadContext(runtime, platform, task),
  ]);
  const { locale } = situation.speaker;
  const files = [
    ...message.attachments.map((file) => ({ file, messageId: message.id, isOwn: true })),
    ...context.files,
  ];
  const [thread, { notices, ...attached }] = await Promise.all([
    persist(() => answerThread(platform, task, said, locale), handover),
    openAttachments({ runtime, platform, thread: message.thread, signal: handover }, files, locale),
  ]);
  const input: RunInput = {
    text: schedule ? `(A scheduled task. Do it now.) ${said}` : said || "(no text)",
    ...situation,
    ...attached,
    overheard: context.overheard,
    ...(schedule && { metadata: { scheduled: true } }),
    origin: { thread, messageId: message.id, requester, queue: platform.queue, conversation: turn.conversation },
  };
  const request = { ...runRequestFor(runtime, attempt), ...situation, runId: turn.id, input };
  return {
    run: await openRun(runtime.agent.options, request),
    from: 0,
    platform,
    thread,
    messageId: message.id,
    notices,
  };
}

export async function answerThread(
  platform: Platform,
  task: TaskOf<"message">,
  title: string,
  locale: string | undefined,
): Promise<Thread> {
  const { id, thread } = task.message;
  if (thread.id) return thread;
  return task.isChained
    ? { ...thread, replyTo: id }
    : platform.openThread(thread, id, title.trim() || replyWords(locale).untitled);
}
