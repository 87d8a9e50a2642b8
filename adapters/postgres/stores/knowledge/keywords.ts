import { type Filter, type Hit, MOST_CHUNKS, type NewChunk } from "../../../../src/knowledge/store.ts";
import { B, K1, lengthOf } from "../../../../src/search/ranking.ts";
import type { Sql } from "../../database.ts";
import { chunksWithVersions, hitColumns, passes, withoutNulls } from "./fragments.ts";

interface Postings {
  term: string;
  slots: number[];
  counts: number[];
  lengths: number[];
}

const INSERT_BLOCK = `
  WITH block AS (SELECT nextval('ringi.knowledge_blocks') AS id),
  chunks AS (
    INSERT INTO ringi.knowledge_chunks (id, block, version, length, page, hash, section, text)
    SELECT block.id + slot, block.id, version, length, page, hash, section, text
    FROM block, json_to_recordset($1)
      AS (slot int, version uuid, length int, page int, hash text, section text, text text)
    RETURNING version, length
  ),
  postings AS (
    INSERT INTO ringi.knowledge_postings (block, term, slots, counts, lengths)
    SELECT block.id, term, slots, counts, lengths
    FROM block, json_to_recordset($2) AS (term text, slots smallint[], counts int[], lengths int[])
  ),
  alive AS (
    UPDATE ringi.knowledge_versions SET updated_at = now() WHERE id = ANY (ARRAY(SELECT version FROM chunks))
  )
  UPDATE ringi.knowledge_totals
  SET chunks = chunks + (SELECT count(*) FROM chunks), length = length + (SELECT sum(length) FROM chunks)`;

/** Stores chunks with one row of postings for each term, which is far less to write and read than one for each pair. */
export async function insertBlock(sql: Sql, chunks: NewChunk[]): Promise<void> {
  const byTerm = new Map<string, Postings>();
  const rows = chunks.map(({ terms, ...chunk }, slot) => {
    const length = lengthOf(terms);
    for (const [term, count] of terms) {
      const postings = byTerm.get(term) ?? { term, slots: [], counts: [], lengths: [] };
      postings.slots.push(slot);
      postings.counts.push(count);
      postings.lengths.push(length);
      byTerm.set(term, postings);
    }
    return { ...chunk, slot, length };
  });
  await sql.query(INSERT_BLOCK, [JSON.stringify(rows), JSON.stringify([...byTerm.values()])]);
}

const DELETE_RETIRED = `
  WITH gone AS (
    DELETE FROM ringi.knowledge_chunks c
    WHERE id >= $1 AND id < $1::bigint + $2
      AND (SELECT state FROM ringi.knowledge_versions WHERE id = c.version) = 'retired'
    RETURNING (c.id - c.block)::smallint AS slot, c.length, c.hash, c.version
  ),
  slots AS (SELECT array_agg(slot) AS gone FROM gone),
  emptied AS (DELETE FROM ringi.knowledge_postings USING slots WHERE block = $1 AND slots <@ gone),
  thinned AS (
    UPDATE ringi.knowledge_postings SET (slots, counts, lengths) = (
      SELECT array_agg(slot), array_agg(count), array_agg(length)
      FROM unnest(slots, counts, lengths) AS posting (slot, count, length) WHERE slot <> ALL (gone)
    )
    FROM slots WHERE block = $1 AND slots && gone AND NOT slots <@ gone
  ),
  totals AS (
    UPDATE ringi.knowledge_totals
    SET chunks = chunks - (SELECT count(*) FROM gone), length = length - (SELECT coalesce(sum(length), 0) FROM gone)
  )
  SELECT hash, version FROM gone`;

/** Takes the chunks of retired versions out of a block. */
export function deleteRetired(sql: Sql, block: string): Promise<Pick<NewChunk, "hash" | "version">[]> {
  return sql.query(DELETE_RETIRED, [block, MOST_CHUNKS]);
}

const SCORES = `
  WITH totals AS MATERIALIZED (
    SELECT chunks::float8, length::float8 / nullif(chunks, 0) AS mean_length FROM ringi.knowledge_totals
  ),
  lists AS (
    SELECT list.*, repeats FROM unnest($1::text[], $2::int[]) AS asked (term, repeats), LATERAL (
      SELECT block, slots, counts, lengths, sum(cardinality(slots)) OVER ()::float8 AS holders
      FROM ringi.knowledge_postings WHERE term = asked.term
    ) list
  ),
  postings AS (
    SELECT block, unnest(slots) AS slot, unnest(counts) AS count, unnest(lengths) AS length,
      repeats * ${K1 + 1} * ln(1 + ((SELECT chunks FROM totals) - holders + 0.5) / (holders + 0.5)) AS weight
    FROM lists
  )
  SELECT block + slot AS id,
    sum(weight * count / (count + ${K1 * (1 - B)}::float8 + (SELECT ${K1 * B} / mean_length FROM totals) * length)) AS score
  FROM postings GROUP BY 1 ORDER BY score DESC, id`;

/** BM25. Chunks are looked up in order of score, and only until enough have passed the filter. */
export async function matching(
  sql: Sql,
  terms: ReadonlyMap<string, number>,
  filter: Filter,
  limit: number,
): Promise<Hit[]> {
  const params: unknown[] = [[...terms.keys()], [...terms.values()], limit];
  const hits = await sql.query<Hit>(
    `SELECT hit.*, score FROM (${SCORES}) scored, LATERAL (
       SELECT ${hitColumns} FROM ${chunksWithVersions} WHERE c.id = scored.id AND ${passes(filter, params)} LIMIT 1
     ) hit
     ORDER BY score DESC, scored.id LIMIT $3`,
    params,
  );
  return hits.map(withoutNulls);
}
