import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, tool } from "langchain";
import { z } from "zod";
import { instructions, modelId, toolDescription, toolName, track } from "../speed/workload.js";

export async function prepare({ baseURL, databaseUrl }) {
  const model = new ChatOpenAI({ model: modelId, useResponsesApi: false, configuration: { baseURL } });
  const tracker = tool(track, {
    name: toolName,
    description: toolDescription,
    schema: z.object({ order: z.string() }),
  });
  const checkpointer = databaseUrl ? PostgresSaver.fromConnString(databaseUrl) : undefined;
  await checkpointer?.setup();
  return {
    construct: () => createAgent({ model, systemPrompt: instructions, tools: [tracker], checkpointer }),
    async ask(agent, content, thread_id, onText) {
      const options = { streamMode: "messages", configurable: { thread_id } };
      for await (const [message] of await agent.stream({ messages: [{ role: "user", content }] }, options)) {
        if (message.type === "ai") onText(message.content);
      }
    },
  };
}
