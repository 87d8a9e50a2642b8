import type { Args } from "./arguments.ts";
import type { RingiError } from "./errors.ts";
import type { RunResult, ToolCallResult } from "./result.ts";

export type EventBody =
  | { type: "run-started" }
  | { type: "run-continued" }
  | { type: "content"; text: string }
  /** The model's stream broke and starts again: drop the last `length` characters of content. */
  | { type: "content-retracted"; length: number }
  | { type: "tool-call-started"; callId: string; name: string; args: Args }
  | { type: "tool-call-completed"; call: ToolCallResult }
  | { type: "memory-update-started" }
  | { type: "memory-update-completed"; changed: boolean }
  | { type: "run-completed"; result: RunResult }
  | { type: "run-paused"; result: RunResult }
  | { type: "run-cancelled"; result: RunResult }
  | { type: "run-blocked"; result: RunResult }
  | { type: "run-failed"; error: RingiError };

export type RunEvent = EventBody & { runId: string; sessionId: string };
