import { createReadStream, existsSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { KnowledgeBase, KnowledgeSource, SearchOptions } from "../src/index.ts";

export interface Entry {
  _id: string;
  title?: string;
  text: string;
}

export interface Scores {
  queries: number;
  ndcg10: number;
  recall5: number;
  recall10: number;
}

async function* lines(path: string): AsyncGenerator<string> {
  for await (const line of createInterface({ input: createReadStream(path) })) if (line.trim()) yield line;
}

export async function* entries(dir: string, file: "corpus" | "queries"): AsyncGenerator<Entry> {
  for await (const line of lines(join(dir, `${file}.jsonl`))) yield JSON.parse(line);
}

/** The documents of a set in BEIR layout, each named by its id. */
export async function* sourcesOf(dir: string): AsyncGenerator<KnowledgeSource> {
  for await (const { _id, title, text } of entries(dir, "corpus")) {
    yield { name: String(_id), title: title?.trim().slice(0, 300) || undefined, text: text || (title ?? "") };
  }
}

/** The gain of each relevant document, by query. */
async function labelsOf(dir: string): Promise<Map<string, Map<string, number>>> {
  const path = existsSync(join(dir, "qrels.tsv")) ? join(dir, "qrels.tsv") : join(dir, "qrels", "test.tsv");
  const labels = new Map<string, Map<string, number>>();
  for await (const line of lines(path)) {
    const [query = "", document = "", gain] = line.split("\t");
    if (Number(gain) > 0) labels.set(query, (labels.get(query) ?? new Map()).set(document, Number(gain)));
  }
  return labels;
}

/** A document ranks where its best chunk does. */
async function topDocuments(knowledge: KnowledgeBase, query: string, mode: SearchOptions["mode"]): Promise<string[]> {
  for (let limit = 30; ; limit *= 3) {
    const results = await knowledge.search(query, { mode, limit });
    const documents = [...new Set(results.map(({ source }) => source))];
    if (documents.length >= 10 || results.length < limit || limit * 3 > 1000) return documents.slice(0, 10);
  }
}

function discounted(gains: number[]): number {
  return gains.slice(0, 10).reduce((sum, gain, rank) => sum + gain / Math.log2(rank + 2), 0);
}

/** Means over the queries that have labels. */
export async function score(knowledge: KnowledgeBase, dir: string, mode: SearchOptions["mode"]): Promise<Scores> {
  const labels = await labelsOf(dir);
  let [queries, ndcg10, recall5, recall10] = [0, 0, 0, 0];
  for await (const { _id, text } of entries(dir, "queries")) {
    const relevant = labels.get(String(_id));
    if (!relevant) continue;
    const gains = (await topDocuments(knowledge, text, mode)).map((document) => relevant.get(document) ?? 0);
    queries += 1;
    ndcg10 += discounted(gains) / discounted([...relevant.values()].sort((a, b) => b - a));
    recall5 += gains.slice(0, 5).filter(Boolean).length / relevant.size;
    recall10 += gains.filter(Boolean).length / relevant.size;
  }
  return { queries, ndcg10: ndcg10 / queries, recall5: recall5 / queries, recall10: recall10 / queries };
}
