import type { RunInput } from "../agent/entries.ts";
import { openRun } from "../agent/run.ts";
import type { Thread } from "../chat/identity.ts";
import type { Platform } from "../chat/platform.ts";
import { replyWords } from "../chat/wording/replies.ts";
import { mostOverheard } from "./inbox.ts";
import { persist } from "./persist.ts";
import { platformOf, type Runtime } from "./runtime.ts";
import { type Attempt, type Scene, situate } from "./scene.ts";
import type { TaskOf } from "./task.ts";

type Lines = NonNullable<RunInput["overheard"]>;

/** The characters of context that one run takes in. The thread's opening and its latest messages are kept. */
const contextLength = 24_000;
const threadReadTries = 2;
const threadReadMs = 5000;

/** Prepares the run that answers a message. */
export async function messageScene(runtime: Runtime, attempt: Attempt, task: TaskOf<"message">): Promise<Scene> {
  const { turn, lease, handover, stop } = attempt;
  const { message } = task;
  const platform = platformOf(runtime, message.thread.platform);
  const [{ speaker, place }, text, earlier, overheard] = await Promise.all([
    situate(runtime, platform, turn, message.thread, /[ぁ-ヺ]/.test(message.text) ? "ja" : undefined),
    platform.readable(message.text, message.thread),
    readEarlier(runtime, platform, task),
    nameOverheard(platform, task),
  ]);
  const title = text.trim() || replyWords(speaker.locale).untitled;
  const thread = await persist(() => answerThread(platform, task, title), handover);
  const input: RunInput = {
    text: task.schedule ? `(A scheduled task. Do it now.) ${text}` : text.trim() || "(mentions you, with no text)",
    speaker,
    place,
    overheard: withinLength([...earlier, ...overheard]),
    origin: {
      thread,
      messageId: message.id,
      requester: task.requester,
      queue: platform.queue,
      conversation: turn.conversation,
    },
  };
  const run = await openRun(runtime.agent.options, {
    runId: turn.id,
    sessionId: turn.sessionId,
    sessions: runtime.store.sessionsUnder(lease),
    input,
    speaker,
    place,
    signal: stop,
    handover,
    log: runtime.log,
  });
  return { run, from: 0, platform, thread, messageId: message.id };
}

async function answerThread(
  platform: Platform,
  { message, isChained }: TaskOf<"message">,
  title: string,
): Promise<Thread> {
  if (message.thread.id) return message.thread;
  if (isChained) return { ...message.thread, replyTo: message.id };
  return platform.openThread(message.thread, message.id, title);
}

/** What the bot missed before it was called in: the thread, or the replies that lead to the message. */
async function readEarlier(runtime: Runtime, platform: Platform, task: TaskOf<"message">): Promise<Lines> {
  const { id, thread, replyTo } = task.message;
  const hasPast = thread.id ? thread.id !== id : replyTo !== undefined;
  if (!task.isFirst || thread.direct || !hasPast) return [];
  const source = thread.id ? thread : { ...thread, replyTo: id };
  try {
    const read = (): ReturnType<Platform["read"]> => platform.read(source, { before: id }, mostOverheard);
    const messages = await persist(read, AbortSignal.timeout(threadReadMs), threadReadTries);
    return messages.map(({ authorName, text }) => ({ name: authorName, text }));
  } catch (error) {
    runtime.log.warn({ err: error }, "A thread's earlier messages could not be read");
    return [{ name: "Note", text: "The earlier messages of this thread could not be read." }];
  }
}

function nameOverheard(platform: Platform, { overheard, message }: TaskOf<"message">): Promise<Lines> {
  return Promise.all(
    overheard.map(async ({ author, botName, text }) => ({
      name: botName ?? (await platform.profile(author)).name,
      text: await platform.readable(text, message.thread),
    })),
  );
}

function withinLength(lines: Lines): Lines {
  const kept = lines.map(({ name, text }) => ({ name, text: shorten(text, contextLength / 2) }));
  let length = kept.reduce((sum, { text }) => sum + text.length, 0);
  while (length > contextLength && kept.length > 2) length -= kept.splice(1, 1)[0]?.text.length ?? 0;
  return kept;
}

function shorten(text: string, length: number): string {
  return text.length > length
    ? `${text.slice(0, length).toWellFormed()} [cut: ${text.length - length} more characters]`
    : text;
}
