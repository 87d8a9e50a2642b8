import type { Block } from "../chat/card.ts";
import { directKey, threadKey } from "../chat/keys.ts";
import type { Answer } from "../chat/listener.ts";
import { excerpt } from "../chat/literal.ts";
import { sessionWords } from "../chat/wording/session.ts";
import { memoryOf } from "./memory/installed.ts";
import { type Topic, tell, type Visit } from "./topic.ts";

/** For a card's title and topics. */
const roomAround = 350;

export const session: Topic = {
  commands: [
    { path: ["summary"], description: { en: "This conversation's summary", ja: "この会話の要約" }, run: summary },
    { path: ["usage"], description: { en: "This conversation's tokens", ja: "この会話のトークン数" }, run: usage },
  ],
};

/** Outside a thread, a channel has no conversation, so the person's direct messages are meant. */
function whichOf({ thread }: Visit): "thread" | "direct" {
  return thread.id && !thread.direct ? "thread" : "direct";
}

function sessionIdOf(visit: Visit): Promise<string | undefined> {
  const key = whichOf(visit) === "thread" ? threadKey(visit.thread) : directKey(visit.account);
  return visit.runtime.store.accounts.sessionOf(key);
}

async function summary(visit: Visit): Promise<Answer> {
  const { runtime, platform, thread, locale } = visit;
  const words = sessionWords(locale);
  const memory = memoryOf(runtime);
  if (!memory) return tell(words.noSummaries);
  const which = whichOf(visit);
  const [sessionId, place] = await Promise.all([
    sessionIdOf(visit),
    which === "thread" ? platform.classify(thread) : ({ kind: "direct" } as const),
  ]);
  const found = sessionId && (await memory.summary(runtime.agent, sessionId, place));
  if (!found) return tell(words.noSummary[which]);

  const text = excerpt(found.text, platform.limits.cardLength - roomAround);
  const blocks: Block[] = [{ kind: "text", text }];
  if (found.topics.length > 0) blocks.push({ kind: "note", text: words.topics(found.topics) });
  const file = { name: "summary.txt", mimeType: "text/plain", bytes: new TextEncoder().encode(found.text) };
  return { kind: "private", card: { title: words.summary[which], blocks }, ...(text !== found.text && { file }) };
}

async function usage(visit: Visit): Promise<Answer> {
  const words = sessionWords(visit.locale);
  const which = whichOf(visit);
  const sessionId = await sessionIdOf(visit);
  if (!sessionId) return tell(words.noSession[which]);
  const { metrics } = await visit.runtime.agent.session(sessionId);
  return {
    kind: "private",
    card: { title: words.usage[which], blocks: [{ kind: "text", text: words.spent(metrics) }] },
  };
}
