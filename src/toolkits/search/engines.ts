import { z } from "zod";
import type { FetchOptions } from "../../agent/net/guarded-fetch.ts";

export const periods = ["day", "week", "month", "year"] as const;

export interface Query {
  query: string;
  limit: number;
  within?: (typeof periods)[number];
}

export interface Hit {
  url: string;
  title: string;
  text: string;
  published?: string;
}

export interface Engine {
  label: string;
  /** The variable that holds its key, or its address if it needs no key. */
  variable: string;
  baseURL?: string;
  /** What a 401 or 403 means. */
  refusal: string;
  request(query: Query, apiKey: string): Pick<FetchOptions, "headers" | "body">;
  /** The hits in an answer. */
  answer: z.ZodType<Hit[]>;
}

export const longestSnippet = 1500;
const days = { day: 1, week: 7, month: 31, year: 366 };
const json = { "content-type": "application/json" };

const text = z.string().catch("");
// Engines differ in their names for a result's text and date, and one odd result must not spoil the rest.
const hit = z
  .object({
    url: text,
    title: text,
    content: text,
    highlights: z.array(z.string()).catch([]),
    publishedDate: text,
    published_date: text,
  })
  .transform(({ url, title, content, highlights, ...dates }): Hit => {
    const published = dates.publishedDate || dates.published_date;
    return { url, title, text: content || highlights.join(" … "), ...(published && { published }) };
  });
const results = z.object({ results: z.array(hit) });
const hits = results.transform((answer) => answer.results);

export const engines = {
  tavily: {
    label: "Tavily",
    variable: "TAVILY_API_KEY",
    baseURL: "https://api.tavily.com",
    refusal: "check TAVILY_API_KEY",
    request: ({ query, limit, within }, apiKey) => ({
      headers: { ...json, authorization: `Bearer ${apiKey}` },
      body: JSON.stringify({ query, max_results: limit, time_range: within }),
    }),
    answer: hits,
  },
  exa: {
    label: "Exa",
    variable: "EXA_API_KEY",
    baseURL: "https://api.exa.ai",
    refusal: "check EXA_API_KEY",
    request: ({ query, limit, within }, apiKey) => ({
      headers: { ...json, "x-api-key": apiKey },
      body: JSON.stringify({
        query,
        numResults: limit,
        startPublishedDate: within && new Date(Date.now() - days[within] * 86_400_000),
        contents: { highlights: { maxCharacters: longestSnippet } },
      }),
    }),
    answer: hits,
  },
  searxng: {
    label: "SearXNG",
    variable: "SEARXNG_URL",
    refusal: "add json to search.formats in its settings.yml",
    request: ({ query, within }) => ({
      headers: { "content-type": "application/x-www-form-urlencoded" },
      // A word that starts with !! would have SearXNG redirect the query to another site.
      body: String(
        new URLSearchParams({
          q: query.replace(/(?<!\S)!+/g, ""),
          format: "json",
          ...(within && { time_range: within }),
        }),
      ),
    }),
    // It answers 200 even when every engine behind it has failed.
    answer: results
      .extend({ unresponsive_engines: z.array(z.unknown()).catch([]) })
      .refine((answer) => answer.results.length > 0 || answer.unresponsive_engines.length === 0, {
        error: "found nothing, and some of its engines did not respond; try again later",
      })
      .transform((answer) => answer.results),
  },
} satisfies Record<string, Engine>;

export type EngineName = keyof typeof engines;
