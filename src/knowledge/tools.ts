import { z } from "zod";
import type { RunContext } from "../agent/context.ts";
import { RingiError } from "../agent/errors.ts";
import { type ApprovalPolicy, type Tool, tool } from "../agent/tool.ts";
import type { Outcome } from "./load.ts";
import { LONGEST_TITLE, type SourceObject } from "./source.ts";

export function searchTool(lookUp: (query: string, run: RunContext) => Promise<string>): Tool {
  return tool({
    name: "search_knowledge_base",
    description: "Search the team's documents. Gives numbered passages, best first.",
    parameters: z.object({ query: z.string().describe("A question, or words that the passage would contain") }),
    idempotent: true,
    execute: ({ query }, run) => lookUp(query, run),
  });
}

/** It takes no path, so a model cannot have a file of the host read. */
const addition = z
  .object({
    title: z.string().max(LONGEST_TITLE).optional().describe("Text with the same title as earlier text replaces it"),
    text: z.string().optional(),
    url: z.string().optional().describe("A public web page or document"),
  })
  .refine(({ text, url }) => Boolean(text) !== Boolean(url), "Give either text or url");

export function addTool(
  approval: ApprovalPolicy | undefined,
  add: (source: SourceObject, run: RunContext) => Promise<Outcome[]>,
): Tool {
  return tool({
    name: "add_to_knowledge_base",
    description: "Add text or a URL to the team's documents, for others to find. Use it only when asked to.",
    parameters: addition,
    approval: { approvers: ["admins"], ...approval },
    idempotent: true,
    async execute({ title, text = "", url }, run) {
      const [outcome] = await add({ title: title || undefined, ...(url ? { url } : { text }) }, run);
      if (!outcome) throw new RingiError("internal", "The source gave no document.");
      if (outcome.status === "failed") throw outcome.error;
      return { source: outcome.source, status: outcome.status };
    },
  });
}
