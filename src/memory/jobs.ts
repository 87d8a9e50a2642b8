import { z } from "zod";
import { placeSchema } from "../agent/audience.ts";
import { jsonSchema } from "../agent/message.ts";

const common = {
  v: z.literal(1),
  /** A run gives rise to at most one job of each kind. */
  runId: z.string(),
  sessionId: z.string(),
  account: z.string(),
  place: placeSchema,
};

export const jobSchema = z.discriminatedUnion("kind", [
  z.object({
    ...common,
    kind: z.literal("extract"),
    words: z.string(),
    origin: jsonSchema.optional(),
    locale: z.string().optional(),
  }),
  z.object({
    ...common,
    kind: z.literal("summarize"),
    /** Oldest first. */
    runs: z.array(z.object({ id: z.string(), transcript: z.string() })),
  }),
  z.object({ ...common, kind: z.literal("embed"), space: z.string() }),
]);

export type Job = z.infer<typeof jobSchema>;
export type JobOf<Kind extends Job["kind"]> = Extract<Job, { kind: Kind }>;

export interface Claim {
  job: Job;
  /** From 1. */
  attempt: number;
}

/** Jobs of one kind and lane are handed out one at a time, in order. */
export function laneOf(job: Job): string {
  return job.kind === "summarize" ? job.sessionId : job.account;
}

export interface JobStore {
  /** Adding a job again changes nothing, also after it is done. */
  add(job: Job): Promise<void>;
  /** Takes a job that is due. Nobody else gets it for `leaseMs`. */
  claim(kinds: Job["kind"][], leaseMs: number): Promise<Claim | undefined>;
  /** Sets when the job is next due, unless it has been claimed again. */
  postpone(claim: Claim, ms: number): Promise<void>;
  finish(job: Job): Promise<void>;
}

const mostRemembered = 10_000;

export class InMemoryJobs implements JobStore {
  #pending: (Claim & { dueAt: number })[] = [];
  readonly #seen = new Set<string>();

  async add(job: Job): Promise<void> {
    const key = `${job.kind}:${job.runId}`;
    if (!this.#seen.has(key)) this.#pending.push({ job, attempt: 0, dueAt: 0 });
    const [oldest = ""] = this.#seen.add(key);
    if (this.#seen.size > mostRemembered) this.#seen.delete(oldest);
  }

  async claim(kinds: Job["kind"][], leaseMs: number): Promise<Claim | undefined> {
    const lanes = new Set<string>();
    for (const entry of this.#pending) {
      const lane = `${entry.job.kind}:${laneOf(entry.job)}`;
      if (!lanes.has(lane) && kinds.includes(entry.job.kind) && entry.dueAt <= Date.now()) {
        entry.dueAt = Date.now() + leaseMs;
        return { job: entry.job, attempt: ++entry.attempt };
      }
      lanes.add(lane);
    }
    return undefined;
  }

  async postpone({ job, attempt }: Claim, ms: number): Promise<void> {
    const entry = this.#pending.find((each) => each.job === job && each.attempt === attempt);
    if (entry) entry.dueAt = Date.now() + ms;
  }

  async finish(job: Job): Promise<void> {
    this.#pending = this.#pending.filter((each) => each.job !== job);
  }
}
