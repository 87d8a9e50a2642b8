import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import { isJSONRPCRequest, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { HttpServer, StdioServer } from "./settings.ts";

const children = new Set<ChildProcess>();

function endChildren(): void {
  for (const child of children) child.kill();
}

/** A child that neither keeps this process alive nor outlives it. A request in flight has a timer that does. */
export class ChildTransport extends StdioClientTransport {
  /** The end of what it wrote to standard error. */
  lastWords = "";
  #child: ChildProcess | undefined;
  #ending: Promise<void> | undefined;

  constructor({ command, args, env, cwd }: StdioServer) {
    super({ command, args, env, cwd, stderr: "pipe", maxBufferSize: 50 * 2 ** 20 });
    this.stderr?.on("data", (chunk) => {
      this.lastWords = (this.lastWords + chunk).slice(-10_000);
    });
  }

  override async start(): Promise<void> {
    const spawned = super.start();
    // The SDK offers no other way to its child.
    const child: ChildProcess = Reflect.get(this, "_process");
    this.#child = child;
    await spawned;
    if (children.size === 0) process.on("exit", endChildren);
    children.add(child);
    child.once("exit", () => {
      children.delete(child);
      if (children.size === 0) process.off("exit", endChildren);
    });
    if (!this.#ending) child.unref();
    for (const pipe of child.stdio) (pipe as Socket | null)?.unref();
  }

  override close(): Promise<void> {
    this.#ending ??= this.#end();
    return this.#ending;
  }

  /** The SDK closes its input, then terminates it, then kills it, but does not wait for that. */
  async #end(): Promise<void> {
    const child = this.#child;
    void super.close();
    if (!child?.pid || child.exitCode !== null || child.signalCode !== null) return;
    child.ref();
    await new Promise((resolve) => child.once("exit", resolve));
  }
}

/** The message of the error that stands in for an answer which can no longer come. */
export const brokenOff = "The connection broke off";

export class HttpTransport extends StreamableHTTPClientTransport {
  constructor({ url, headers }: HttpServer) {
    super(new URL(url), { requestInit: { headers }, fetch: request });
  }

  /** The SDK would wait out the time limit of a call whose stream has ended. It ignores a second answer. */
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message) || message.method !== "tools/call") return super.send(message, options);
    const failure = { jsonrpc: "2.0", id: message.id, error: { code: -32000, message: brokenOff } } as const;
    return super.send(message, { ...options, onRequestStreamEnd: () => this.onmessage?.(failure) });
  }
}

/** Redirects are followed only within the origin, since `fetch` would take a header such as x-api-key anywhere. */
async function request(url: string | URL, init: RequestInit = {}, redirects = 0): Promise<Response> {
  // The optional stream of notifications never ends, and would keep a script alive. 405 is how a server declines it.
  if (init.method === "GET" && !new Headers(init.headers).has("last-event-id"))
    return new Response(null, { status: 405 });
  const response = await fetch(url, { ...init, redirect: "manual" });
  const next = new URL(response.headers.get("location") ?? url, url);
  const isFollowed = [307, 308].includes(response.status) && next.origin === new URL(url).origin && redirects < 5;
  if (!isFollowed) return response;
  await response.body?.cancel();
  return request(next, init, redirects + 1);
}
