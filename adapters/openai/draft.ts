import { randomBytes } from "node:crypto";
import type { ToolCall } from "../../src/agent/message.ts";
import type { ModelDelta, ModelReply, ModelRequest } from "../../src/agent/model.ts";
import { type Fields, seal, type Target } from "./target.ts";
import { ThinkFilter } from "./think-filter.ts";
import { readUsage } from "./usage.ts";

export interface DraftCall {
  id: string;
  name: string;
  arguments: string;
  fields: Fields;
}

/** A reply as it streams in, in either protocol. */
export class Draft {
  readonly calls: DraftCall[] = [];
  /** What the provider wants back with this message. */
  readonly fields: Fields = {};
  readonly #target: Target;
  readonly #onDelta: (delta: ModelDelta) => void;
  readonly #filter: ThinkFilter;
  #content = "";

  constructor(target: Target, request: ModelRequest, onDelta: (delta: ModelDelta) => void) {
    this.#target = target;
    this.#onDelta = onDelta;
    this.#filter = new ThinkFilter(
      (type, text) => {
        if (type === "text") this.#content += text;
        onDelta({ type, text });
      },
      request.output ? "leading" : "anywhere",
    );
  }

  text(text: string): void {
    if (typeof text !== "string") throw new TypeError("its text is no string");
    this.#filter.write(text);
  }

  reasoning(text: string): void {
    if (text) this.#onDelta({ type: "reasoning", text });
  }

  finish(finish: ModelReply["finish"], usage: unknown): ModelReply {
    this.#filter.end();
    return {
      content: this.#content,
      toolCalls: finish === "complete" ? this.#toolCalls() : [],
      finish,
      usage: readUsage(usage),
      model: this.#target.id,
      provider: this.#target.preset.provider,
      ...seal(this.#target, this.fields),
    };
  }

  #toolCalls(): ToolCall[] {
    const taken = new Set([""]);
    return this.calls.map((call) => {
      const id = taken.has(call.id) ? `call_${randomBytes(12).toString("hex")}` : call.id;
      taken.add(id);
      return { id, name: call.name, arguments: call.arguments || "{}", ...seal(this.#target, call.fields) };
    });
  }
}
