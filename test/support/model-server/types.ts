import type { IncomingHttpHeaders } from "node:http";

/** Unchecked JSON from the wire, which a test may look into freely. */
export type WireBody = ReturnType<typeof JSON.parse>;

export interface SeenMessage {
  role: "system" | "developer" | "user" | "assistant" | "tool";
  /** The text parts, joined. */
  content: string;
  /** The wire types of the other parts, such as `image_url`. */
  media?: string[];
  /** `args` is `arguments` parsed, where that is JSON. */
  toolCalls?: { id: string; name: string; arguments: string; args: WireBody }[];
  callId?: string;
}

export interface SeenRequest {
  protocol: "chat" | "responses";
  messages: SeenMessage[];
  tools: string[];
  body: WireBody;
  path: string;
  headers: IncomingHttpHeaders;
  /** Turns true when the client closes the connection before the reply has ended. */
  hungUp: boolean;
  /** Why the request got a 400 without reaching the script. */
  refused?: string;
}

export interface ScriptedReply {
  /** A string streams word by word. An async iterable can hold the stream at a chosen point. */
  text?: string | Iterable<string> | AsyncIterable<string>;
  reasoning?: string;
  /** A string in `args` is sent as it is, so it can be broken JSON. */
  toolCalls?: { name: string; args?: unknown; id?: string }[];
  /** 10 tokens in and 5 out by default. */
  usage?: { inputTokens?: number; outputTokens?: number; cachedTokens?: number; reasoningTokens?: number };
  finish?: "length" | "filtered";
  /** After the text: drop the connection, go silent, close as if all were well, or send an error event. */
  fault?: "break" | "stall" | "end" | "error";
  /** Raw events, sent in place of all the above but `fault`. */
  events?: Iterable<object | string> | AsyncIterable<object | string>;
  /** Answers with this HTTP status and an error made of `code` and `message`, or with `body`. */
  status?: number;
  code?: string;
  message?: string;
  body?: unknown;
  headers?: Record<string, string>;
}
