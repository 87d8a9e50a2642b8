import { createOpenAI } from "@ai-sdk/openai";
import { ToolLoopAgent, tool } from "ai";
import { z } from "zod";
import { instructions, modelId, toolDescription, toolName, track } from "../speed/workload.js";

export function prepare({ baseURL }) {
  const model = createOpenAI({ baseURL }).chat(modelId);
  const tracker = tool({ description: toolDescription, inputSchema: z.object({ order: z.string() }), execute: track });
  return {
    construct: () => new ToolLoopAgent({ model, instructions, tools: { [toolName]: tracker } }),
    async ask(agent, prompt, _sessionId, onText) {
      for await (const text of (await agent.stream({ prompt })).textStream) onText(text);
    },
  };
}
