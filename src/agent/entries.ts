import { z } from "zod";
import { argsSchema } from "./arguments.ts";
import { placeSchema } from "./audience.ts";
import { RingiError } from "./errors.ts";
import { jsonSchema, mediaSchema } from "./message.ts";
import { modelReplySchema } from "./model.ts";
import { outcomeSchema, pauseSchema } from "./pause.ts";
import { speakerSchema } from "./speaker.ts";

const inputSchema = z.object({
  type: z.literal("input"),
  text: z.string(),
  media: z.array(mediaSchema).optional(),
  speaker: speakerSchema,
  place: placeSchema,
  /** What was said in the thread since the last run, not to the agent. */
  overheard: z.array(z.object({ name: z.string(), text: z.string() })).optional(),
  /** Where in a chat the input came from. The agent only carries it. */
  origin: jsonSchema.optional(),
});

const resultSchema = z.object({
  type: z.literal("call-finished"),
  callId: z.string(),
  /** `unknown`: it started and was never seen to end. `skipped`: it was never started. */
  status: z.enum(["ok", "error", "denied", "skipped", "unknown"]),
  content: z.string(),
  ms: z.number().optional(),
  /** For the run's speaker alone, and only in the run's audience. */
  personal: z.boolean().optional(),
});

const endSchema = z.object({
  type: z.literal("ended"),
  status: z.enum(["completed", "cancelled", "blocked", "failed"]),
  /** The text of a reply that was still streaming. */
  draft: z.string().optional(),
  error: z.object({ code: z.string(), message: z.string() }).optional(),
});

const factSchema = z.discriminatedUnion("type", [
  inputSchema,
  modelReplySchema.extend({ type: z.literal("reply"), ms: z.number() }),
  z.object({ type: z.literal("call-started"), callId: z.string(), args: argsSchema }),
  resultSchema,
  /** Written again for each vote that leaves the pause open. */
  z.object({ type: z.literal("paused"), pause: pauseSchema }),
  z.object({ type: z.literal("decided"), pauseId: z.string(), callId: z.string(), outcome: outcomeSchema }),
  endSchema,
]);

export const journalVersion = 1;
const stampSchema = z.object({ v: z.literal(journalVersion), at: z.number() });

/** Something that happened in a run. */
export type Fact = z.infer<typeof factSchema>;
/** A fact as it is stored: with the format's version, and the time in milliseconds. */
export type Entry = Fact & z.infer<typeof stampSchema>;
export type EntryOf<Type extends Fact["type"]> = Extract<Entry, { type: Type }>;
export type RunInput = Omit<z.infer<typeof inputSchema>, "type">;
export type CallResult = Omit<z.infer<typeof resultSchema>, "type" | "callId">;
export type Ending = Omit<z.infer<typeof endSchema>, "type">;

export function parseEntry(stored: unknown): Entry {
  const stamp = stampSchema.safeParse(stored);
  const fact = factSchema.safeParse(stored);
  if (stamp.success && fact.success) return Object.assign(fact.data, stamp.data);
  throw new RingiError("storage", "A stored run is in a format that this release cannot read; upgrade Ringi.", {
    cause: stamp.error ?? fact.error,
  });
}

export function inputOf(entries: readonly Entry[]): EntryOf<"input"> {
  const [first] = entries;
  if (first?.type === "input") return first;
  throw new RingiError("storage", "A stored run has lost its input; restore the database from a backup.");
}
