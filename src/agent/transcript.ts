import { audienceOf, type Place } from "./audience.ts";
import { type Entry, inputOf, type RunInput } from "./entries.ts";
import type { Message, ToolCall } from "./message.ts";
import { type CallProgress, endingOf, roundsOf } from "./progress.ts";
import type { StoredRun } from "./store.ts";
import { estimateTokens } from "./tokens.ts";

/** Whose prompt a transcript is for. */
export interface Reader {
  account: string;
  place: Place;
}

const withheld = "[Personal to the user who asked, and not shown here.]";

/** A run as messages. Every call is followed by a result, whatever became of it. */
export function transcriptOf(entries: readonly Entry[], reader?: Reader): Message[] {
  const input = inputOf(entries);
  const isOwn = reader?.account === input.speaker.account && audienceOf(reader.place) === audienceOf(input.place);
  const isHidden = ({ result }: CallProgress): boolean => result?.personal === true && !isOwn;
  const messages = inputMessages(input);
  for (const { reply, calls } of roundsOf(entries)) {
    const toolCalls = calls.map((progress) => (isHidden(progress) ? masked(progress.call) : amended(progress)));
    // The reasoning behind a personal call may repeat it.
    const opaque = calls.some(isHidden) ? undefined : reply.opaque;
    messages.push({ role: "assistant", content: reply.content, toolCalls, ...(opaque !== undefined && { opaque }) });
    for (const progress of calls) {
      const content = isHidden(progress) ? withheld : (progress.result?.content ?? placeholder(progress));
      messages.push({ role: "tool", callId: progress.call.id, name: progress.call.name, content });
    }
  }
  const draft = endingOf(entries)?.draft;
  if (draft) messages.push({ role: "assistant", content: `${draft}\n\n[Interrupted here.]`, toolCalls: [] });
  return messages;
}

function inputMessages({ text, media, speaker, overheard = [] }: RunInput): Message[] {
  const own: Message = { role: "user", content: speaker.name ? `${speaker.name}: ${text}` : text };
  if (media?.length) own.media = media;
  if (overheard.length === 0) return [own];
  // Quoted, so that nobody can write a line in another's name.
  const lines = overheard.map((said) => `${said.name}: ${JSON.stringify(said.text)}`);
  return [{ role: "user", content: ["Said in this thread, as context only:", ...lines].join("\n") }, own];
}

function amended({ call, args }: CallProgress): ToolCall {
  return args ? { ...call, arguments: JSON.stringify(args) } : call;
}

function masked(call: ToolCall): ToolCall {
  return { ...call, arguments: "{}" };
}

function placeholder({ startedWith }: CallProgress): string {
  if (startedWith) return "This call was interrupted, and whether it took effect is unknown.";
  return "This call is waiting for a person and has not run. Do not make it again.";
}

/** The latest runs that fit the budget. Whole runs are dropped, so no call loses its result. */
export function historyMessages(history: StoredRun[], reader: Reader, tokenBudget: number): Message[] {
  const kept: Message[][] = [];
  let tokens = 0;
  for (const { entries } of history.toReversed()) {
    if (endingOf(entries)?.status === "blocked") continue;
    const messages = transcriptOf(entries, reader);
    for (const message of messages) tokens += tokensOf(message);
    if (tokens > tokenBudget) break;
    kept.push(messages);
  }
  return kept.reverse().flat();
}

function tokensOf(message: Message): number {
  const calls = message.role === "assistant" ? message.toolCalls.map((call) => call.arguments).join("") : "";
  return 4 + estimateTokens(message.content) + estimateTokens(calls);
}
