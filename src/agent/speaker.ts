import { z } from "zod";

export const speakerSchema = z.object({
  /** The person. Linked accounts share one. */
  userId: z.string(),
  /** The account that they wrote from, which owns whatever the run stores. In the library, the same as `userId`. */
  account: z.string(),
  /** As admins and approvers are listed, such as `slack:U123`. Base rights on this: linking passes on none. */
  handle: z.string(),
  admin: z.boolean(),
  name: z.string().optional(),
  locale: z.string().optional(),
  timeZone: z.string().optional(),
});

/** Whom a run acts for. */
export type Speaker = z.infer<typeof speakerSchema>;
