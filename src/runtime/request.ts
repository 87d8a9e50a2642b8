import { z } from "zod";
import { outcomeSchema, pauseSchema } from "../agent/pause.ts";
import { accountSchema, threadSchema } from "../chat/identity.ts";

export const requestSchema = z.object({
  v: z.literal(1),
  pause: pauseSchema,
  runId: z.string(),
  sessionId: z.string(),
  conversation: z.string(),
  queue: z.string(),
  thread: threadSchema,
  /** The message that began the run. */
  messageId: z.string().optional(),
  requester: accountSchema,
  requesterName: z.string(),
  participants: z.array(accountSchema),
  locale: z.string().optional(),
  /** Whether the approvers can read the thread, have been sent the card, or could not be reached at all. */
  approvers: z.enum(["here", "elsewhere", "unreachable"]),
  /** Its cards' owner: its own id, or that of the request which was edited into it. */
  cards: z.string(),
  outcome: outcomeSchema.optional(),
  /** It was decided, and then the run failed. */
  failed: z.boolean().optional(),
});

/** A pause in chat. It has its own row, so that people can act on it while the thread's worker is busy. */
export type Request = z.infer<typeof requestSchema> & {
  /** Grows with every change. A change is accepted only against the version that it was made from. */
  version: number;
};
