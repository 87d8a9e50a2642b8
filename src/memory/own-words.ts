import type { RunContext } from "../agent/context.ts";
import { inputOf, type RunInput } from "../agent/entries.ts";
import type { SessionStore } from "../agent/store.ts";
import { termsOf } from "../search/terms.ts";

const earlierRuns = 20;

/** What any fact about a person may be phrased with. */
const framing = new Set(
  termsOf("I me my you your he she his her them user speaker has have had am were do does from about ユーザー"),
);
const particles = /^[\p{sc=Hiragana}ー]+$/u;

/** A message without its quotations, which is how a forward arrives too. A schedule's prompt is not said anew. */
export function ownPart({ text, metadata }: Pick<RunInput, "text" | "metadata">): string {
  return metadata?.scheduled ? "" : text.replace(/^[ \t]*>.*$/gm, "").trim();
}

/** What the speaker has written in this session since they last had something forgotten, this message included. */
export async function ownWords(run: RunContext, since: string, sessions: SessionStore | undefined): Promise<string[]> {
  const earlier = await (sessions ? byAccount(run, sessions) : byName(run));
  return [run.input, ...earlier.filter(({ id }) => id > since)].map(ownPart);
}

type Said = { id: string } & Pick<RunInput, "text" | "metadata">;

async function byAccount({ sessionId, runId, speaker }: RunContext, sessions: SessionStore): Promise<Said[]> {
  const runs = await sessions.list({ sessionId, account: speaker.account, before: runId, limit: earlierRuns });
  return runs.map(({ id, entries }) => ({ ...inputOf(entries), id }));
}

/** An agent with no store shows a toolkit only its transcripts. */
async function byName({ history, speaker }: RunContext): Promise<Said[]> {
  return (await history.latest(earlierRuns)).flatMap(({ id, messages }) => {
    const [text = ""] = messages.findLast(({ role }) => role === "user")?.content.split("<document") ?? [];
    return !speaker.name || text.startsWith(`${speaker.name}: `) ? [{ id, text }] : [];
  });
}

/**
 * Whether over a third of the fact's traceable terms are found only in what the speaker did not write. Terms that are
 * found nowhere are the model's own wording, and count for neither side.
 */
export function isBorrowed(fact: string, own: string[], everything: string[]): boolean {
  const terms = [...new Set(termsOf(fact))].filter((term) => !framing.has(term) && !particles.test(term));
  const said = new Set(own.flatMap(termsOf));
  const seen = new Set(everything.flatMap(termsOf));
  const borrowed = terms.filter((term) => seen.has(term) && !said.has(term));
  return 2 * borrowed.length > terms.filter((term) => said.has(term)).length;
}
