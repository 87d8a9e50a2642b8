import { definitionOf } from "./arguments.ts";
import { RingiError } from "./errors.ts";
import type { Message, ToolCall } from "./message.ts";
import type { ModelDelta, ModelRequest } from "./model.ts";
import { modelOf } from "./options.ts";
import { loopsOf, roundsOf } from "./progress.ts";
import type { Run } from "./run.ts";
import type { Tool } from "./tool.ts";

export async function askModel(run: Run, system: Message[], tools: Map<string, Tool>): Promise<void> {
  const { options, context, journal } = run;
  const model = modelOf(options);
  if (!model) throw new RingiError("invalid_config", "The agent has no model; pass one, as in model: openai().");
  const limit = options.limits?.loops ?? 10;
  const isLast = loopsOf(journal.entries) >= limit - 1;
  const request: ModelRequest = {
    messages: [...system, ...context.messages()],
    tools: [...tools.values()].map(definitionOf),
    // The last request is for wrapping up with what has been found.
    ...(isLast && tools.size > 0 && { toolChoice: "none" }),
    signal: context.signal,
  };
  const began = performance.now();
  const reply = await model.respond(request, (delta) => showDelta(run, delta));
  context.signal.throwIfAborted();
  run.draft = "";
  journal.add({
    type: "reply",
    ...reply,
    toolCalls: withFreshIds(run, reply.toolCalls),
    ms: performance.now() - began,
  });
  if (isLast && reply.toolCalls.length > 0) {
    throw new RingiError(
      "loop_limit",
      `The model was still calling tools after ${limit} requests; raise limits.loops.`,
    );
  }
}

function showDelta(run: Run, delta: ModelDelta): void {
  if (delta.type === "text") {
    run.draft += delta.text;
    run.context.emit({ type: "content", text: delta.text });
  } else if (delta.type === "restart") {
    const { length } = run.draft;
    run.draft = "";
    run.context.emit({ type: "content-retracted", length });
  }
}

/** Some providers number the calls of every reply from zero, and the journal tells calls apart by id. */
function withFreshIds({ journal }: Run, calls: ToolCall[]): ToolCall[] {
  const taken = new Set(roundsOf(journal.entries).flatMap(({ reply }) => reply.toolCalls.map((call) => call.id)));
  return calls.map((call) => {
    let { id } = call;
    for (let copy = 2; taken.has(id); copy++) id = `${call.id}_${copy}`;
    taken.add(id);
    return { ...call, id };
  });
}
