import { type Script, type SeenRequest, startModelServer } from "./model-server.ts";

/** The latest thing that a person said to the bot, without their name. */
export function said(request: SeenRequest) {
  return (request.messages.findLast(({ role }) => role === "user")?.content ?? "").replace(/^[^:\n]+: /, "");
}

export function promptOf(request: SeenRequest | undefined) {
  return JSON.stringify(request?.messages);
}

/** The text of a message that makes the puppet call a tool. */
export function call(name: string, args: object = {}) {
  // In hex, so that no platform's escaping or link detection changes it.
  return `call ${name} ${Buffer.from(JSON.stringify(args)).toString("hex")}`;
}

const obey: Script = (request) => {
  const text = said(request);
  const results = request.messages.slice(request.messages.findLastIndex(({ role }) => role !== "tool") + 1);
  if (results.length > 0) return `Results: ${results.map(({ content }) => content).join(" | ")}`;
  const calls = [...text.matchAll(/call (\S+) ([0-9a-f]+)/g)];
  if (calls.length === 0) return `Heard: ${text}`;
  return { toolCalls: calls.map(([, name, hex]) => ({ name, args: Buffer.from(hex, "hex").toString() })) };
};

/** A model server that echoes what it hears, makes the calls it is told to, and reports their results. */
export async function startPuppet() {
  const scripts = new Map<string, Script>();
  const server = await startModelServer((request) => {
    const [, script = obey] = [...scripts].find(([cue]) => said(request).includes(cue)) ?? [];
    return script(request);
  });
  return {
    ...server,
    /** Gives a word that, said to the bot, has the model follow this script. */
    cue(script: Script) {
      const cue = `cue${scripts.size}x`;
      scripts.set(cue, script);
      return cue;
    },
    /** The requests made for messages that hold this text. */
    asked: (text: string) => server.requests.filter((request) => said(request).includes(text)),
  };
}

export type Puppet = Awaited<ReturnType<typeof startPuppet>>;

/** Holds a script until the test opens it. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

let count = 0;

/** A word that no other test uses. */
export function unique(stem = "word") {
  return `${stem}${++count}z`;
}
