import { endingOf, roundsOf } from "./progress.ts";
import { describeCall, type ToolCallResult } from "./result.ts";
import type { Run } from "./run.ts";

export interface Shown {
  text: string;
  calls: ToolCallResult[];
}

/**
 * What people may be shown of a run, from one of its entries on. It is read off the journal, so it comes out the same
 * after a crash.
 */
export function shownOf({ journal: { entries }, draft }: Run, from: number): Shown {
  const recent = entries.slice(from);
  const texts = recent.flatMap((entry) => (entry.type === "reply" ? [entry.content] : []));
  const touched = new Set(
    recent.flatMap((entry) => (/^call-/.test(entry.type) && "callId" in entry ? [entry.callId] : [])),
  );
  const calls = roundsOf(entries).flatMap((round) => round.calls.filter(({ call }) => touched.has(call.id)));
  return {
    text: [...texts, endingOf(entries)?.draft ?? draft].filter((text) => text.trim()).join("\n\n"),
    calls: calls.map(describeCall),
  };
}
