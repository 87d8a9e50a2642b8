import { createOpenAI } from "@ai-sdk/openai";
import { Agent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
import { Memory } from "@mastra/memory";
import { PostgresStore } from "@mastra/pg";
import { z } from "zod";
import { instructions, modelId, toolDescription, toolName, track } from "../speed/workload.js";

export function prepare({ baseURL, databaseUrl }) {
  const model = createOpenAI({ baseURL }).chat(modelId);
  const inputSchema = z.object({ order: z.string() });
  const tracker = createTool({ id: toolName, description: toolDescription, inputSchema, execute: track });
  const storage = databaseUrl ? new PostgresStore({ id: "bench", connectionString: databaseUrl }) : undefined;
  const memory = storage && new Memory({ storage });
  return {
    construct: () =>
      new Agent({ id: "support", name: "Support", model, instructions, tools: { [toolName]: tracker }, memory }),
    async ask(agent, question, thread, onText) {
      const output = await agent.stream(question, memory ? { memory: { thread, resource: "developer" } } : {});
      for await (const text of output.textStream) onText(text);
    },
  };
}
