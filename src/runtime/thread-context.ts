import type { RunInput } from "../agent/entries.ts";
import { shorten } from "../agent/shorten.ts";
import { ownName } from "../agent/transcript.ts";
import type { Platform } from "../chat/platform.ts";
import { looksLikeCommand } from "../chat/typed-command.ts";
import type { Attached } from "./attachments.ts";
import { mostOverheard } from "./inbox.ts";
import { persist } from "./persist.ts";
import type { Runtime } from "./runtime.ts";
import type { TaskOf } from "./task.ts";

/** The characters of context that one run takes in. The thread's opening and its latest messages are kept. */
const contextLength = 24_000;
const mostEarlierFiles = 3;
const threadReadTries = 2;
const threadReadMs = 5000;

interface Line {
  name: string;
  text: string;
  files: Attached[];
}

/** What was said and shared in the thread that no run has seen yet. */
export async function threadContext(
  runtime: Runtime,
  platform: Platform,
  task: TaskOf<"message">,
): Promise<{ overheard: RunInput["overheard"]; files: Attached[] }> {
  const lines = (await Promise.all([readEarlier(runtime, platform, task), nameOverheard(platform, task)])).flat();
  const overheard = lines.map(({ name, text, files }) => {
    const shared = files.map(({ file }) => ` [attached: ${file.name}]`).join("");
    return { name, text: shorten(text + shared, contextLength / 2) };
  });
  let length = overheard.reduce((sum, { text }) => sum + text.length, 0);
  while (length > contextLength && overheard.length > 2) length -= overheard.splice(1, 1)[0]?.text.length ?? 0;
  return { overheard, files: lines.flatMap(({ files }) => files).slice(-mostEarlierFiles) };
}

/** What the bot missed before it was called in: the thread, or the replies that lead to the message. */
async function readEarlier({ log }: Runtime, platform: Platform, task: TaskOf<"message">): Promise<Line[]> {
  const { id, thread, replyTo } = task.message;
  const hasPast = thread.id ? thread.id !== id : replyTo !== undefined;
  if (!task.isFirst || thread.direct || !hasPast || task.schedule) return [];
  const source = thread.id ? thread : { ...thread, replyTo: id };
  try {
    const read = (): ReturnType<Platform["read"]> => platform.read(source, { before: id }, mostOverheard);
    const messages = await persist(read, AbortSignal.timeout(threadReadMs), threadReadTries);
    return messages
      .filter(({ text }) => !looksLikeCommand(text))
      .map((message) => ({
        name: message.own ? ownName : message.authorName,
        text: message.text,
        files: filesOf(message),
      }));
  } catch (error) {
    log.warn({ err: error }, "A thread's earlier messages could not be read");
    return [{ name: "Note", text: "The earlier messages of this thread could not be read.", files: [] }];
  }
}

function nameOverheard(platform: Platform, { overheard, message }: TaskOf<"message">): Promise<Line[]> {
  return Promise.all(
    overheard.map(async (said) => ({
      name: said.botName ?? (await platform.profile(said.author)).name,
      text: await platform.readable(said.text, message.thread),
      files: filesOf(said),
    })),
  );
}

function filesOf({ id, attachments }: Pick<TaskOf<"message">["message"], "id" | "attachments">): Attached[] {
  return attachments.map((file) => ({ file, messageId: id, isOwn: false }));
}
