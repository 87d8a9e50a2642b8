// Grows a knowledge base from the sentences of a set in BEIR layout, and measures loading, search time and the recall
// of the vector index. The database is a throwaway: on the server that TEST_DATABASE_URL names, or else embedded.
import { parseArgs } from "node:util";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { Database } from "../adapters/postgres/database.ts";
import { PostgresStore } from "../adapters/postgres/index.ts";
import { knowledgeBase } from "../src/index.ts";
import { bestFirst } from "../src/search/fusion.ts";
import { cosine } from "../src/search/ranking.ts";
import { freshDatabase } from "../test/support/database.ts";
import { entries } from "./retrieval-set.ts";
import { documentMaker, type Made, projection } from "./search-data.ts";

const STEP = 10_000;
const RECALL_QUERIES = 100;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { chunks: { type: "string", default: "10000,100000" }, dimensions: { type: "string", default: "256" } },
});
const [dir] = positionals;
const sizes = values.chunks.split(",").map(Number);
const dimensions = Number(values.dimensions);
if (!dir || ![...sizes, dimensions].every(Number.isInteger)) {
  console.error("usage: npm run bench:search -- DIR [--chunks 10000,100000] [--dimensions 256, or 0 for no vectors]");
  process.exit(2);
}

setFlagsFromString("--expose-gc");
const collectGarbage: () => void = runInNewContext("gc");
const make = await documentMaker(dir);
const queries: string[] = [];
for await (const { text } of entries(dir, "queries")) if (queries.push(text) === 300) break;

const fresh = await freshDatabase();
const database = new Database(fresh.location);
const store = new PostgresStore(database);
const embedder = projection(dimensions);
const plain = knowledgeBase({ store, embedder: false });
const hybrid = knowledgeBase({ store, embedder, minSimilarity: -1 });

async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

function* documents(from: number, to: number): Generator<Made> {
  for (let index = from; index < to; index++) yield make(index);
}

async function grow(from: number, to: number): Promise<void> {
  for (let start = from; start < to; start += STEP) {
    const end = Math.min(start + STEP, to);
    const ms = await timed(() => plain.add(documents(start, end)));
    collectGarbage();
    const { heapUsed, rss } = process.memoryUsage();
    const memory = `heap ${(heapUsed / 2 ** 20).toFixed(0)} MB, resident ${(rss / 2 ** 20).toFixed(0)} MB`;
    console.log(`load ${start} to ${end}: ${(ms / 1000).toFixed(1)} s, ${memory}`);
  }
}

/** The same text under a stored tsvector and a GIN index, which is `ts_rank` at its quickest. */
async function prepareBaseline(): Promise<void> {
  await database.query("DROP TABLE IF EXISTS baseline");
  await database.query(
    `CREATE TABLE baseline AS SELECT c.id, c.text, to_tsvector('english', v.title || ' ' || c.text) AS terms
     FROM ringi.knowledge_chunks c JOIN ringi.knowledge_versions v ON v.id = c.version`,
    [],
    600_000,
  );
  await database.query("CREATE INDEX ON baseline USING gin (terms)", [], 600_000);
  await database.query("VACUUM ANALYZE", [], 600_000);
}

async function byTsRank(query: string): Promise<unknown> {
  return database.query(
    `SELECT id, text, ts_rank(terms, query) AS score
     FROM baseline, CAST(replace(plainto_tsquery('english', $1)::text, '&', '|') AS tsquery) AS query
     WHERE terms @@ query ORDER BY score DESC LIMIT 10`,
    [query],
  );
}

/** Every query goes to each contender in turn, so that a busy machine slows them alike. */
async function race(contenders: Record<string, (query: string) => Promise<unknown>>): Promise<void> {
  const runs = Object.entries(contenders).map(([name, search]) => ({ name, search, times: [] as number[] }));
  for (const query of queries.slice(0, 20)) for (const { search } of runs) await search(query);
  for (const query of queries) for (const { search, times } of runs) times.push(await timed(() => search(query)));
  for (const { name, times } of runs) {
    const at = (share: number): string =>
      times.sort((a, b) => a - b)[Math.floor(share * times.length)]?.toFixed(1) ?? "";
    const mean = (times.reduce((sum, ms) => sum + ms) / times.length).toFixed(1);
    console.log(`  ${name.padEnd(8)} p50 ${at(0.5)} ms, p95 ${at(0.95)} ms, mean ${mean} ms`);
  }
}

/** Against an exact scan, in this process, of vectors at full precision. */
async function measureRecall(size: number): Promise<void> {
  const all = Array.from(documents(0, size), ({ name, title, text, metadata }) => ({
    name,
    metadata,
    vector: embedder.vectorOf(`${title}\n${text}`),
  }));
  const asked = queries.slice(0, RECALL_QUERIES);
  for (const field of [undefined, "tenth", "fiftieth"] as const) {
    const passing = all.filter(({ metadata }) => !field || metadata[field] === 3);
    let found = 0;
    for (const query of asked) {
      const target = embedder.vectorOf(query);
      const exact = bestFirst(passing.map(({ name, vector }) => ({ name, score: cosine(target, vector) }))).slice(
        0,
        10,
      );
      const results = await hybrid.search(query, { mode: "vector", limit: 10, filter: field && { [field]: 3 } });
      found += exact.filter(({ name }) => results.some(({ source }) => source === name)).length;
    }
    console.log(
      `  vector recall@10 ${(found / asked.length / 10).toFixed(3)}, ${passing.length} chunks pass the filter`,
    );
  }
}

try {
  for (const [index, size] of sizes.entries()) {
    await grow(sizes[index - 1] ?? 0, size);
    if (dimensions) console.log(`add vectors: ${((await timed(() => hybrid.refresh())) / 1000).toFixed(1)} s`);
    await prepareBaseline();
    console.log(`${size} chunks on ${database.embedded ? "embedded" : "server"} Postgres, ${queries.length} queries`);
    await race({
      ts_rank: byTsRank,
      keyword: (query) => plain.search(query, { limit: 10 }),
      ...(dimensions && { hybrid: (query) => hybrid.search(query, { limit: 10 }) }),
    });
    if (dimensions) await measureRecall(size);
  }
} finally {
  await store.close();
  await fresh.remove();
}
