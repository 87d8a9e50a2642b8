import type { Block, Document } from "../document.ts";

/** What a format's reader returns. Empty blocks and stray white space are tidied afterwards. */
export type Reading = Pick<Document, "blocks"> & Partial<Document>;

export function paragraph(text: string): Block {
  return { kind: "paragraph", text };
}

export function heading(level: number, text: string): Block {
  return { kind: "heading", level: Math.min(Math.max(level, 1), 6), text };
}

/** Blocks as one text, for a place that holds no structure, such as a table's cell. */
export function flatten(blocks: Block[]): string {
  return blocks
    .flatMap((block) =>
      block.kind === "table" ? [block.header, ...block.rows].map((row) => row.join(", ")) : block.text,
    )
    .filter((text) => text.trim())
    .join("\n");
}
