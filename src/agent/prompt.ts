import type { Message } from "./message.ts";
import type { Run } from "./run.ts";
import { toolkitsOf } from "./toolkit.ts";

/** What stays the same from run to run comes first, so that providers' prompt caches hit. */
export async function systemMessages({ options, context }: Run): Promise<Message[]> {
  const toolkits = toolkitsOf(options);
  const recalled = await Promise.all(toolkits.map((toolkit) => toolkit.recall?.(context)));
  const sections = [
    options.name && `Your name is ${options.name}.`,
    options.instructions,
    ...toolkits.map((toolkit) => toolkit.instructions),
    context.speaker.name && "Each user message begins with its speaker's name. Do not begin yours with a name.",
    ...recalled,
  ];
  const content = sections.filter(Boolean).join("\n\n");
  return content ? [{ role: "system", content }] : [];
}
