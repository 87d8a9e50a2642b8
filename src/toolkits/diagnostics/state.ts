import { z } from "zod";
import type { RunContext } from "../../agent/context.ts";
import { snapshotSchema } from "./snapshot.ts";

const keptSchema = z.object({
  /** Several, since a run that waits for a person may go on after later ones. */
  approvedRuns: z.array(z.string()).default([]),
  debug: z.boolean().default(false),
  snapshots: z.array(snapshotSchema.extend({ name: z.string(), owner: z.string() })).default([]),
});

export const stateSchema = z.object({ diagnostics: keptSchema.prefault({}) });

export type Kept = z.infer<typeof keptSchema>;

/** The speaker's own, oldest first. */
export function snapshotsOf({ snapshots }: Kept, { speaker }: Pick<RunContext, "speaker">): Kept["snapshots"] {
  return snapshots.filter(({ owner }) => owner === speaker.account);
}
