// The yardstick: the least that a program would write with the `openai` package alone.
import OpenAI from "openai";
import { instructions, modelId, toolDescription, toolName, track } from "./workload.js";

const parameters = { type: "object", properties: { order: { type: "string" } }, required: ["order"] };
const tools = [{ type: "function", function: { name: toolName, description: toolDescription, parameters } }];

export function prepare({ baseURL }) {
  return { construct: () => new OpenAI({ baseURL }), ask };
}

async function ask(client, question, _sessionId, onText) {
  const messages = [
    { role: "system", content: instructions },
    { role: "user", content: question },
  ];
  for (;;) {
    const calls = [];
    for await (const chunk of await client.chat.completions.create({ model: modelId, messages, tools, stream: true })) {
      const delta = chunk.choices[0]?.delta;
      if (delta?.content) onText(delta.content);
      if (delta?.tool_calls) calls.push(...delta.tool_calls);
    }
    if (calls.length === 0) return;
    messages.push({ role: "assistant", content: null, tool_calls: calls });
    for (const call of calls) {
      messages.push({ role: "tool", tool_call_id: call.id, content: await track(JSON.parse(call.function.arguments)) });
    }
  }
}
