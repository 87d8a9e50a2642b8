import type { Account } from "../../src/chat/identity.ts";
import { blocks } from "../../src/chat/markdown/blocks.ts";
import { type Dialect, inline } from "../../src/chat/markdown/inline.ts";
import { defuse } from "../../src/chat/markdown/mentions.ts";

const standard: Dialect = { link: (label, target) => `[${label}]${target}`, marker: (run) => run };

/** Text for a `markdown` block or a stream chunk, which notifies nobody but `mentions`. */
export function slackMarkup(markdown: string, mentions: Account[]): string {
  const rendered = blocks(markdown).map(({ kind, start, end }) => {
    const source = markdown.slice(start, end);
    if (kind === "fence") return source;
    // No span reaches from one cell of a table into the next.
    return (kind === "table" ? source.split(/((?<!\\)\||\n)/) : [source])
      .map((text) => inline(text, standard))
      .join("");
  });
  return defuse(rendered.join(""), mentions);
}
