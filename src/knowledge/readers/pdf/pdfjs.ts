import { createRequire } from "node:module";
import { dirname } from "node:path";
import type { PDFDocumentLoadingTask } from "pdfjs-dist";
import { deferred } from "../deferred.ts";

// PDF.js needs two things that Node 20 lacks. Only the worker process loads this file, so the bot never sees them.
Promise.withResolvers ??= deferred;
ArrayBuffer.prototype.transferToFixedLength ??= function (this: ArrayBuffer, length = this.byteLength): ArrayBuffer {
  const copy = new Uint8Array(length);
  copy.set(new Uint8Array(this).subarray(0, length));
  return copy.buffer;
};

const pdfjs = await import("pdfjs-dist/legacy/build/pdf.mjs");
const installed = dirname(createRequire(import.meta.url).resolve("pdfjs-dist/package.json"));

export const { OPS } = pdfjs;

export function openPdf(bytes: Uint8Array): PDFDocumentLoadingTask {
  return pdfjs.getDocument({
    data: new Uint8Array(bytes),
    cMapUrl: `${installed}/cmaps/`,
    standardFontDataUrl: `${installed}/standard_fonts/`,
    useWasm: false,
    verbosity: 0,
  });
}
