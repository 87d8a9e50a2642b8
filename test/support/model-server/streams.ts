import { randomBytes } from "node:crypto";
import type { ScriptedReply, SeenRequest } from "./types.ts";

const newId = (prefix: string) => `${prefix}_${randomBytes(8).toString("hex")}`;

function pieces(text: ScriptedReply["text"] = []) {
  return typeof text === "string" ? (text.match(/\s*\S+|\s+/g) ?? []) : text;
}

function callsOf({ toolCalls = [] }: ScriptedReply) {
  return toolCalls.map(({ id = newId("call"), name, args = {} }) => {
    const text = typeof args === "string" ? args : JSON.stringify(args);
    return { id, name, text, halves: [text.slice(0, text.length >> 1), text.slice(text.length >> 1)] };
  });
}

function usageOf({ usage = {} }: ScriptedReply, input: string, output: string) {
  const { inputTokens = 10, outputTokens = 5, cachedTokens = 0, reasoningTokens = 0 } = usage;
  return {
    [`${input}_tokens`]: inputTokens,
    [`${output}_tokens`]: outputTokens,
    total_tokens: inputTokens + outputTokens,
    [`${input}_tokens_details`]: { cached_tokens: cachedTokens },
    [`${output}_tokens_details`]: { reasoning_tokens: reasoningTokens },
  };
}

function errorOf({ code = "server_error", message = "Scripted error in mid-stream" }: ScriptedReply) {
  return { code, message };
}

export async function* chatEvents({ body }: SeenRequest, reply: ScriptedReply) {
  const head = { id: newId("chatcmpl"), object: "chat.completion.chunk", created: 0, model: body.model };
  const chunk = (delta: object, finish_reason: string | null = null) => ({
    ...head,
    choices: [{ index: 0, delta, finish_reason }],
  });
  yield chunk({ role: "assistant", content: "" });
  for await (const reasoning of pieces(reply.reasoning)) yield chunk({ reasoning });
  for await (const content of pieces(reply.text)) yield chunk({ content });
  const calls = callsOf(reply);
  for (const [index, { id, name, halves }] of calls.entries()) {
    yield chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] });
    for (const half of halves) yield chunk({ tool_calls: [{ index, function: { arguments: half } }] });
  }
  if (reply.fault === "error") yield { error: errorOf(reply) };
  if (reply.fault) return;
  const cutOff = reply.finish === "filtered" ? "content_filter" : reply.finish;
  yield chunk({}, cutOff ?? (calls.length > 0 ? "tool_calls" : "stop"));
  if (body.stream_options?.include_usage) yield { ...head, choices: [], usage: usageOf(reply, "prompt", "completion") };
  yield "[DONE]";
}

export async function* responsesEvents({ body }: SeenRequest, reply: ScriptedReply) {
  const response = { id: newId("resp"), object: "response", model: body.model, output: [] as object[] };
  const event = (type: string, fields: object) => ({
    type: `response.${type}`,
    output_index: response.output.length,
    ...fields,
  });
  async function* item(start: object, kind: string, deltas: ScriptedReply["text"], whole: (text: string) => object) {
    yield event("output_item.added", { item: start });
    let text = "";
    for await (const delta of pieces(deltas)) {
      text += delta;
      yield event(`${kind}.delta`, { delta });
    }
    const done = { ...start, ...whole(text) };
    yield event("output_item.done", { item: done });
    response.output.push(done);
  }

  yield { type: "response.created", response: { ...response, status: "in_progress" } };
  if (reply.reasoning) {
    yield* item(
      { type: "reasoning", id: newId("rs"), summary: [] },
      "reasoning_summary_text",
      reply.reasoning,
      (text) => ({
        summary: [{ type: "summary_text", text }],
        encrypted_content: body.include?.includes("reasoning.encrypted_content")
          ? Buffer.from(text).toString("base64")
          : null,
      }),
    );
  }
  if (reply.text) {
    yield* item(
      { type: "message", id: newId("msg"), role: "assistant", content: [] },
      "output_text",
      reply.text,
      (text) => ({
        content: [{ type: "output_text", text, annotations: [] }],
      }),
    );
  }
  for (const { id, name, halves } of callsOf(reply)) {
    const start = { type: "function_call", id: newId("fc"), call_id: id, name, arguments: "" };
    yield* item(start, "function_call_arguments", halves, (text) => ({ arguments: text }));
  }
  if (reply.fault === "error")
    yield { type: "response.failed", response: { ...response, status: "failed", error: errorOf(reply) } };
  if (reply.fault) return;
  const status = reply.finish ? "incomplete" : "completed";
  const incomplete_details = reply.finish && {
    reason: reply.finish === "length" ? "max_output_tokens" : "content_filter",
  };
  yield {
    type: `response.${status}`,
    response: { ...response, status, incomplete_details, usage: usageOf(reply, "input", "output") },
  };
}
