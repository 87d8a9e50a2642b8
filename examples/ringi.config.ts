import { Agent, defineBot, knowledgeBase, openai, tool, userMemory } from "ringi";
import { z } from "zod";

const refund = tool({
  name: "refund",
  description: "Refund an order",
  parameters: z.object({ order: z.string(), amount: z.number() }),
  approval: true,
  execute: async ({ order, amount }) => `Refunded ${amount} on ${order}`,
});

export default defineBot({
  agent: new Agent({
    name: "Support",
    model: openai("gpt-6-luna"),
    instructions: "You help the support team.",
    tools: [refund],
    memory: userMemory(),
    knowledge: knowledgeBase(),
  }),
});
