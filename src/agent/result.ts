import type { Args } from "./arguments.ts";
import type { CallResult, Entry } from "./entries.ts";
import type { Message } from "./message.ts";
import type { Pause } from "./pause.ts";
import { type CallProgress, endingOf, openPauses, roundsOf } from "./progress.ts";
import { type Reader, transcriptOf } from "./transcript.ts";

export interface ToolCallResult {
  id: string;
  name: string;
  /** Empty if the model's could not be used. */
  args: Args;
  status: CallResult["status"] | "running" | "waiting";
  result?: string;
}

export interface Metrics {
  inputTokens: number;
  outputTokens: number;
  totalTokens: number;
}

export interface RunResult {
  status: "completed" | "paused" | "cancelled" | "blocked";
  /** The model's latest text. */
  content: string;
  runId: string;
  sessionId: string;
  /** This run's own, without the system message and the history. */
  messages: Message[];
  toolCalls: ToolCallResult[];
  pauses: Pause[];
  metrics: Metrics;
}

export function describeCall({ call, args, startedWith, pause, outcome, result }: CallProgress): ToolCallResult {
  const described = { id: call.id, name: call.name, args: startedWith ?? args ?? pause?.args ?? {} };
  if (result) return { ...described, status: result.status, result: result.content };
  return { ...described, status: pause && !outcome ? "waiting" : "running" };
}

export function resultOf(
  run: Pick<RunResult, "runId" | "sessionId" | "status">,
  entries: readonly Entry[],
  reader: Reader,
): RunResult {
  const rounds = roundsOf(entries);
  const sum = (key: keyof Metrics): number => rounds.reduce((total, { reply }) => total + reply.usage[key], 0);
  return {
    ...run,
    content: endingOf(entries)?.draft ?? rounds.at(-1)?.reply.content ?? "",
    messages: transcriptOf(entries, reader),
    toolCalls: rounds.flatMap((round) => round.calls).map(describeCall),
    pauses: openPauses(entries),
    metrics: { inputTokens: sum("inputTokens"), outputTokens: sum("outputTokens"), totalTokens: sum("totalTokens") },
  };
}
