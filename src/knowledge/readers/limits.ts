export const MEGABYTE = 1024 * 1024;

/** docs/documents.md states each of these. */
export const LIMITS = {
  fileBytes: 200 * MEGABYTE,
  /** What the parts that are read from a DOCX, XLSX or PPTX really unpack to, whatever the archive declares. */
  unpackedBytes: 500 * MEGABYTE,
  /** Pages or slides. */
  pages: 10_000,
  /** Of the text that comes out. */
  characters: 50_000_000,
  /** Of elements in HTML and XML, and of values in JSON. */
  depth: 500,
  seconds: 300,
  memoryBytes: 2048 * MEGABYTE,
};

export type Limits = typeof LIMITS;
