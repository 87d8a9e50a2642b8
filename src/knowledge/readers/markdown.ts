import { Marked, type Token } from "marked";
import type { Block } from "../document.ts";
import { flatten, heading, paragraph, type Reading, soleHeading } from "./blocks.ts";
import { readHtml } from "./html.ts";
import type { Limits } from "./limits.ts";

const FRONT_MATTER = /^---\n((?:[\w-]+:.*\n)(?:.*\n){0,200}?)(?:---|\.\.\.)[ \t]*(?:\n|$)/;

/** Markdown is already what a model reads best, so paragraphs, lists and quotes keep their markup and links. */
export function readMarkdown(source: string, limits: Limits): Reading {
  const [front = "", fields = ""] = FRONT_MATTER.exec(source) ?? [];
  const tokens = new Marked().lexer(source.slice(front.length));
  const blocks = tokens.flatMap((token) => blocksOf(token, limits));
  const title = /^title:[ \t]*(["']?)(.+)\1$/m.exec(fields)?.[2];
  return { title: title ?? soleHeading(blocks), blocks: [paragraph(fields), ...blocks] };
}

function blocksOf(token: Token, limits: Limits): Block[] {
  const cells = (row: { text: string }[]): string[] => row.map(({ text }) => text);
  switch (token.type) {
    case "heading":
      return [heading(token.depth, flatten(readHtml(new Marked().parseInline(token.text) as string, limits).blocks))];
    case "code":
      return [{ kind: "code", text: token.text }];
    case "table":
      return [{ kind: "table", header: cells(token.header), rows: token.rows.map(cells) }];
    case "list":
      return token.items.map((item: Token): Block => ({ kind: "paragraph", text: item.raw }));
    case "html":
      return readHtml(token.raw, limits).blocks;
    case "hr":
      return [];
    default:
      return [paragraph(token.raw)];
  }
}
