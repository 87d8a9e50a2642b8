import { Agent, openai, tool } from "ringi";
import { z } from "zod";
import { instructions, modelId, toolDescription, toolName, track } from "./workload.js";

export function prepare({ baseURL }) {
  const model = openai(modelId, { baseURL });
  const parameters = z.object({ order: z.string() });
  const tracker = tool({ name: toolName, description: toolDescription, parameters, execute: track });
  return {
    construct: () => new Agent({ name: "Support", model, instructions, tools: [tracker] }),
    async ask(agent, question, sessionId, onText) {
      for await (const event of agent.stream(question, { sessionId })) {
        if (event.type === "content") onText(event.text);
      }
    },
  };
}
