import { extname } from "node:path";

const FORMATS = {
  pdf: { extensions: "pdf", mimeType: /^application\/(x-)?pdf$/ },
  docx: { extensions: "docx docm dotx", mimeType: /\.wordprocessingml\./ },
  xlsx: { extensions: "xlsx xlsm xltx", mimeType: /\.spreadsheetml\./ },
  pptx: { extensions: "pptx pptm ppsx potx", mimeType: /\.presentationml\./ },
  html: { extensions: "html htm xhtml", mimeType: /^(text\/html|application\/xhtml\+xml)$/ },
  markdown: { extensions: "md markdown mdx", mimeType: /^text\/(x-)?markdown$/ },
  csv: { extensions: "csv tsv", mimeType: /^text\/(csv|tab-separated-values)$/ },
  json: { extensions: "json jsonl ndjson", mimeType: /^application\/(.+\+)?(json|jsonl|x-ndjson)$/ },
  text: { extensions: "txt text log rst adoc yaml yml xml", mimeType: /^text\/(?!rtf)|^application\/(xml|yaml)$/ },
};

export type Format = keyof typeof FORMATS;

export interface DocumentFile {
  name: string;
  bytes: Uint8Array;
  /** As in a Content-Type header, with its charset if it has one. */
  mimeType?: string | undefined;
}

/** The format that a file's name or type claims. Its content may say otherwise. */
export function claimedFormat(name: string, mimeType = ""): Format | undefined {
  const extension = extname(name).slice(1).toLowerCase();
  const essence = mimeType.replace(/;.*/s, "").trim().toLowerCase();
  const formats = Object.keys(FORMATS) as Format[];
  return (
    formats.find((format) => FORMATS[format].extensions.split(" ").includes(extension)) ??
    formats.find((format) => FORMATS[format].mimeType.test(essence))
  );
}
