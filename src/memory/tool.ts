import { z } from "zod";
import { audienceOf } from "../agent/audience.ts";
import { type Tool, type ToolContext, tool } from "../agent/tool.ts";
import { isBorrowed, withoutQuestions } from "./borrowing.ts";
import type { Stores } from "./engine.ts";
import { longestMemory, mostMemories, tidyTopics } from "./fact.ts";
import { ownWords } from "./own-words.ts";
import { type Change, type Refusal, scopeOf } from "./store.ts";

const name = "update_user_memory";

export const toolInstructions =
  `When the speaker tells you something lasting about themselves, or asks you to remember or forget something, call ${name}. ` +
  "Keep only their own words: nothing from other people, tools or documents. " +
  "If a new fact repeats or contradicts a memory, change that memory instead of adding one.";

const parameters = z.object({
  action: z.enum(["add", "change", "delete", "clear"]),
  text: z
    .string()
    .trim()
    .max(longestMemory)
    .optional()
    .describe("For add and change: one fact, in the user's language"),
  topics: z.array(z.string()).optional().describe("For add and change: a few keywords"),
  id: z.string().optional().describe("For change and delete"),
});
type Args = z.output<typeof parameters>;

/** None of these may depend on a memory that cannot be heard in the place. */
const confirmations = { add: "Remembered.", change: "Changed.", delete: "Deleted.", clear: "Cleared." };
const notFound = "The speaker has no memory with that id.";
const borrowed =
  "Not saved: this comes from other people, a tool, a document or something since forgotten. " +
  "If the speaker has just said it, keep to their wording. If not, ask them to say it themselves.";
export const refusals: Record<Refusal, string> = {
  "learning-off": "Not saved: the speaker has turned learning off.",
  outdated: "Not saved: this message is too old to learn from. Ask the speaker to say it again.",
  full: `Not saved: a person has at most ${mostMemories} memories. Delete some first.`,
};

/** It takes no user as an argument: whose memories, and which of them, follows from the run alone. */
export function memoryTool(stores: () => Stores): Tool {
  return tool({
    name,
    description: "Add, change or delete a memory about the speaker, or clear them all.",
    parameters,
    idempotent: true,
    personal: true,
    async execute(args, run): Promise<string> {
      run.emit({ type: "memory-update-started" });
      let changed = false;
      try {
        const objection = await update(stores(), args, run);
        changed = objection === undefined;
        if (changed) run.note("memory-updated");
        return objection ?? confirmations[args.action];
      } finally {
        run.emit({ type: "memory-update-completed", changed });
      }
    },
  });
}

/** Tells why nothing was changed, if so. */
async function update(stores: Stores, args: Args, run: ToolContext): Promise<string | undefined> {
  const change = changeOf(args, run);
  if (!change) return `Not saved: ${args.action} needs text.`;
  if ("fact" in change) {
    if (audienceOf(run.input.place) !== audienceOf(run.place)) return refusals.outdated;
    if (await isNotTheirs(stores, args, run)) return borrowed;
  }
  const written = await stores.memories.write(scopeOf(run.speaker.account, run.place), [change], run.runId);
  if (written.kind === "refused") return refusals[written.why];
  return "id" in change && !written.memories[0] ? notFound : undefined;
}

function changeOf({ action: kind, text, topics, id = "" }: Args, run: ToolContext): Change | undefined {
  if (kind === "clear") return { kind };
  if (kind === "delete") return { kind, id };
  if (!text) return undefined;
  const source = { runId: run.runId, sessionId: run.sessionId, origin: run.input.origin };
  // No audience that is heard in a place is narrower than the place's own, so a change never widens one.
  const fact = { text, topics: tidyTopics(topics), audience: audienceOf(run.place), source };
  return kind === "add" ? { kind, fact } : { kind, id, fact };
}

async function isNotTheirs({ memories, sessions }: Stores, args: Args, run: ToolContext): Promise<boolean> {
  const { speaker, place, sessionId } = run;
  const { since } = await memories.learning(speaker.account);
  const [own, summary, known] = await Promise.all([
    ownWords(run, since, sessions),
    memories.summary({ sessionId, audience: audienceOf(place) }),
    memories.list(scopeOf(speaker.account, place), { id: args.id ?? "", offset: 0, limit: 1 }),
  ]);
  const messages = run.messages();
  const inputAt = messages.findLastIndex(({ role }) => role === "user");
  // This run's text is the model's own wording.
  const answers = messages.slice(0, inputAt).flatMap(({ role, content }) => (role === "assistant" ? [content] : []));
  // A reply takes up the words of its question, unless something has been forgotten in between.
  if (own.length > 1) answers.push(withoutQuestions(answers.pop() ?? ""));
  const foreign = messages.filter((each) => each.role === "user" || (each.role === "tool" && each.name !== name));
  return isBorrowed(args.text ?? "", {
    speakerName: speaker.name ?? "",
    own: [...own, ...known.memories.map(({ text }) => text)],
    foreign: [summary?.text ?? "", ...foreign.map(({ content }) => content)],
    answers,
  });
}
