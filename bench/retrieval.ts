// Scores a set in BEIR layout through the product's own loading and search, with the configured embedder, in a
// throwaway database: embedded, or on the server that TEST_DATABASE_URL names.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { config } from "dotenv";
import { knowledgeBase, postgres } from "../src/index.ts";
import { freshDatabase, serverUrl } from "../test/support/database.ts";
import { score, sourcesOf } from "./retrieval-set.ts";

const [dir] = process.argv.slice(2);
if (!dir || !existsSync(join(dir, "corpus.jsonl"))) {
  console.error("usage: npm run bench:retrieval -- DIR   (DIR holds corpus.jsonl, queries.jsonl and qrels.tsv)");
  process.exit(2);
}
config({ quiet: true });

const fresh = await freshDatabase();
const store = postgres(fresh.location);
try {
  const knowledge = knowledgeBase({ store });
  const { model } = await knowledge.status();
  const began = performance.now();
  const outcomes = await knowledge.add(sourcesOf(dir));
  const seconds = ((performance.now() - began) / 1000).toFixed(1);
  for (const outcome of outcomes) if (outcome.status === "failed") console.error(outcome.error.message);
  const { documents, unembedded } = await knowledge.status();
  console.log(`${documents} documents loaded in ${seconds} s on ${serverUrl ? "server" : "embedded"} Postgres`);

  const embedded = model !== undefined && unembedded === 0;
  console.log(embedded ? `Embedding model: ${model}` : `Keyword alone: ${unembedded} documents have no vectors`);
  for (const mode of embedded ? (["keyword", "vector", "hybrid"] as const) : (["keyword"] as const)) {
    const { queries, ndcg10, recall5, recall10 } = await score(knowledge, dir, mode);
    const figures = `nDCG@10 ${ndcg10.toFixed(4)}  recall@5 ${recall5.toFixed(4)}  recall@10 ${recall10.toFixed(4)}`;
    console.log(`${mode.padEnd(8)} ${figures}  (${queries} queries)`);
  }
} finally {
  await store.close();
  await fresh.remove();
}
