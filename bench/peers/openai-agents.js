import { Agent, OpenAIProvider, Runner, setTracingDisabled, tool } from "@openai/agents";
import { z } from "zod";
import { instructions, modelId, toolDescription, toolName, track } from "../speed/workload.js";

setTracingDisabled(true);

export async function prepare({ baseURL }) {
  const model = await new OpenAIProvider({ baseURL, useResponses: false }).getModel(modelId);
  const runner = new Runner({ tracingDisabled: true });
  const parameters = z.object({ order: z.string() });
  const tracker = tool({ name: toolName, description: toolDescription, parameters, execute: track });
  return {
    construct: () => new Agent({ name: "Support", model, instructions, tools: [tracker] }),
    async ask(agent, question, _sessionId, onText) {
      const run = await runner.run(agent, question, { stream: true });
      for await (const text of run.toTextStream()) onText(text);
      await run.completed;
    },
  };
}
