import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { silentLog } from "../../src/agent/log.ts";
import { type KnowledgeBase, type KnowledgeOptions, knowledgeBase } from "../../src/knowledge/index.ts";
import { bagOfWords } from "../support/model-server/embeddings.ts";

/** A knowledge base as a bot holds it, with the warnings that it has logged. */
export function managed(options: KnowledgeOptions) {
  const knowledge = knowledgeBase({ embedder: false, ...options });
  const warnings: string[] = [];
  knowledge.manage({ ...silentLog, warn: (_, message) => warnings.push(message) });
  return Object.assign(knowledge, { warnings });
}

/** Knows that a vacation is a holiday, which keyword search does not. */
export function thesaurus(id = "thesaurus", dimensions = 256) {
  return {
    id,
    down: false,
    seen: [] as string[],
    async embed(texts: string[]) {
      this.seen.push(...texts);
      if (this.down) throw new Error("The model is down");
      return texts.map((text) => bagOfWords(text.replaceAll("vacation", "holiday"), dimensions));
    },
  };
}

export async function found(knowledge: KnowledgeBase, ...search: Parameters<KnowledgeBase["search"]>) {
  return (await knowledge.search(...search)).map(({ source }) => source);
}

export function statuses(outcomes: { source: string; status: string }[]) {
  return Object.fromEntries(outcomes.map(({ source, status }) => [source, status]));
}

/** A folder named docs. */
export async function folderOf(files: Record<string, string | Uint8Array>) {
  const parent = await mkdtemp(join(tmpdir(), "ringi-knowledge-"));
  onTestFinished(() => rm(parent, { recursive: true, force: true }));
  const folder = join(parent, "docs");
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), content);
  }
  return folder;
}

export async function site(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
