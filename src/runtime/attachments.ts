import { longestDocument } from "../agent/admit.ts";
import type { RunInput } from "../agent/entries.ts";
import { RingiError } from "../agent/errors.ts";
import { largestMedia, toMedia } from "../agent/media.ts";
import type { Media } from "../agent/message.ts";
import { modelOf } from "../agent/options.ts";
import type { Thread } from "../chat/identity.ts";
import type { Attachment } from "../chat/listener.ts";
import { excerpt } from "../chat/literal.ts";
import type { Platform } from "../chat/platform.ts";
import { fileWords } from "../chat/wording/files.ts";
import { DocumentError, documentText, readDocument } from "../knowledge/readers/index.ts";
import { persist } from "./persist.ts";
import type { Runtime } from "./runtime.ts";

const mostFiles = 10;
/** Media is kept in the run's journal, so one message's is bounded as a whole too. */
const mostMediaBytes = 2 * largestMedia;
const downloadTries = 3;

export interface Attached {
  file: Attachment;
  messageId: string;
  /** It came with the message that is being answered, not earlier in the thread. */
  isOwn: boolean;
}

type Why = keyof ReturnType<typeof fileWords>["why"];

type Opened =
  | { kind: "media"; media: Media }
  | { kind: "document"; text: string; unreadPages: number[] }
  | { kind: "unusable"; why: Why };

export interface Source {
  runtime: Runtime;
  platform: Platform;
  thread: Thread;
  signal: AbortSignal;
}

/** Turns files into a run's input. Both the model and the thread are told of one that cannot be used. */
export async function openAttachments(
  source: Source,
  attached: Attached[],
  locale: string | undefined,
): Promise<Required<Pick<RunInput, "media" | "documents">> & { notices: string[] }> {
  const [english, words] = [fileWords("en"), fileWords(locale)];
  const opened = { media: [] as Media[], documents: [] as { name: string; text: string }[], notices: [] as string[] };
  for (const [index, each] of attached.entries()) {
    if (index >= mostFiles && !each.isOwn) break;
    const name = excerpt(each.file.name, 100);
    let result: Opened = index < mostFiles ? await open(source, each) : { kind: "unusable", why: "too-many" };
    if (result.kind === "media") {
      if (sizeOf([...opened.media, result.media]) <= mostMediaBytes) opened.media.push(result.media);
      else result = { kind: "unusable", why: "too-large" };
    }
    if (result.kind === "document") {
      opened.documents.push({ name, text: result.text });
      const pages = excerpt(result.unreadPages.join(", "), 200);
      if (pages && each.isOwn) opened.notices.push(words.pagesUnread(name, pages));
      if (result.text.length > longestDocument && each.isOwn) opened.notices.push(words.partlyRead(name));
    }
    if (result.kind === "unusable") {
      opened.documents.push({ name, text: `[${english.unusable(name, english.why[result.why])}]` });
      if (each.isOwn) opened.notices.push(words.unusable(name, words.why[result.why]));
    }
  }
  return opened;
}

function sizeOf(media: Media[]): number {
  return media.reduce((sum, { data }) => sum + Buffer.byteLength(data, "base64"), 0);
}

async function open(source: Source, { file, messageId }: Attached): Promise<Opened> {
  const { runtime, platform, thread, signal } = source;
  if (file.size > largestMedia) return { kind: "unusable", why: "too-large" };
  try {
    const download = (): Promise<Uint8Array> => platform.download(file, { thread, messageId }, largestMedia);
    const bytes = await persist(download, signal, downloadTries);
    if (bytes.length === 0) return { kind: "unusable", why: "no-text" };
    const media = toMedia(bytes, file);
    return media.kind === "file" ? await read(source, media, bytes) : { kind: "media", media };
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof RingiError)) throw error;
    runtime.log.warn({ err: error }, "An attachment could not be downloaded");
    return { kind: "unusable", why: "download" };
  }
}

async function read({ runtime, signal }: Source, media: Media, bytes: Uint8Array): Promise<Opened> {
  try {
    const document = await readDocument({ name: media.name ?? "", mimeType: media.mimeType, bytes }, { signal });
    const unreadPages = document.warnings.flatMap(({ pages }) => pages);
    return { kind: "document", text: documentText(document), unreadPages };
  } catch (error) {
    if (!(error instanceof DocumentError)) throw error;
    // A model that takes files can often read a scan.
    const isForModel = error.reason === "no-text" && modelOf(runtime.agent.options).accepts?.(media);
    return isForModel ? { kind: "media", media } : { kind: "unusable", why: error.reason };
  }
}
