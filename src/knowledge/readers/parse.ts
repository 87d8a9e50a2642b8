import { basename } from "node:path";
import sniffHtmlEncoding from "html-encoding-sniffer";
import { type Block, type Document, printable } from "../document.ts";
import { paragraph, type Reading } from "./blocks.ts";
import { decode } from "./decode.ts";
import { claimedFormat, type DocumentFile } from "./formats.ts";
import type { Limits } from "./limits.ts";
import { Refusal, tooLarge } from "./refusal.ts";

const LONGEST_TITLE = 300;

export async function parse(file: DocumentFile, limits: Limits): Promise<Document> {
  const reading = await read(file, limits);
  if (lengthOf(reading.blocks) > limits.characters) {
    throw tooLarge(`it holds more than ${limits.characters.toLocaleString("en")} characters`);
  }
  const blocks = reading.blocks.map(tidy).filter((block) => block.kind === "table" || block.text !== "");
  if (blocks.length === 0) throw new Refusal("no-text", "it holds no text. Check that it is the right file.");
  const title = oneLine(reading.title ?? "") || basename(file.name);
  return { title: title.slice(0, LONGEST_TITLE).toWellFormed(), blocks, warnings: reading.warnings ?? [] };
}

async function read({ name, bytes, mimeType }: DocumentFile, limits: Limits): Promise<Reading> {
  const format = claimedFormat(name, mimeType);
  const charset = /charset="?([\w-]+)/i.exec(mimeType ?? "")?.[1];
  const text = printable(decode(bytes, charset ?? sniffHtmlEncoding(bytes, { defaultEncoding: "utf-8" })));
  if (format === "html") return (await import("./html.ts")).readHtml(text, limits);
  if (format === "markdown") return (await import("./markdown.ts")).readMarkdown(text, limits);
  if (format === "text") return { blocks: text.split(/\n\s*\n/).map(paragraph) };
  throw new Refusal("unsupported-format", "its format is not supported. Save it as text.");
}

function lengthOf(blocks: Block[]): number {
  let length = 0;
  for (const block of blocks) {
    const rows = block.kind === "table" ? [block.header, ...block.rows] : [[block.text]];
    for (const row of rows) for (const text of row) length += text.length + 1;
  }
  return length;
}

function tidy(block: Block): Block {
  switch (block.kind) {
    case "heading":
      return { ...block, text: oneLine(block.text) };
    case "paragraph":
      return { ...block, text: printable(block.text).split("\n").map(oneLine).filter(Boolean).join("\n") };
    case "code":
      return { ...block, text: printable(block.text).replace(/^\n+/, "").trimEnd() };
    case "table":
      return { ...block, header: block.header.map(oneLine), rows: block.rows.map((row) => row.map(oneLine)) };
  }
}

function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, " ").trim();
}
