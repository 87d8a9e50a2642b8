import { Agent, type RunResult, tool } from "ringi";
import { z } from "zod";

const count = tool({
  name: "count",
  description: "Count",
  parameters: z.object({ by: z.number() }),
  state: z.object({ total: z.number() }),
  approval: { when: ({ by }) => by > 10 },
  execute({ by }, run) {
    run.state.total += by;
    // @ts-expect-error: the state has no such key
    run.state.other = 1;
  },
});

// @ts-expect-error: not among the parameters
tool({ name: "ask", description: "Ask", parameters: z.object({ a: z.string() }), askUser: ["b"], execute() {} });

export const plain: RunResult = await new Agent({ tools: [count] }).run("Hi");
plain.content satisfies string;

const schema = z.object({ day: z.string().transform((text) => new Date(text)) });
for (const agent of [new Agent({ output: schema }), new Agent({ output: { schema, mode: "json" } })]) {
  agent satisfies Agent<unknown>;
  const result = await agent.run("Hi");
  if (result.status === "completed") result.content.day satisfies Date;
  // @ts-expect-error: a paused run has no structured content
  result.content.day;
  for await (const event of agent.stream("Hi")) {
    if (event.type === "run-completed") event.result.content.day satisfies Date;
  }
}
