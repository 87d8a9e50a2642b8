import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import { disconnected, parseReply, readJson } from "./connection.ts";
import { Failure } from "./failure.ts";

const MAX_STREAM_MB = 128;
/** Reading on to the end keeps the connection for the next request, but is not worth a long wait. */
const LINGER_MS = 250;

export interface EventReader {
  /** Takes one event, and says whether it was the last. */
  take(event: object): boolean;
  /** Takes the reply of a server that did not stream. */
  takeWhole(reply: object): void;
}

/** Feeds a reply's events to `reader`, with no promise or timer for each event: this is the hot path. */
export async function readEvents(response: Response, reader: EventReader, alive: () => void): Promise<void> {
  const type = response.headers.get("content-type") ?? "";
  if (type.startsWith("application/json")) return reader.takeWhole(await readJson(response));
  if (!response.body || type.startsWith("text/html"))
    throw new Failure("invalid_config", "the reply is no event stream");

  let over = false;
  let heard = false;
  const parser = createParser({
    onEvent({ data }): void {
      if (over || data === "") return;
      heard = true;
      over = data.startsWith("[DONE]") || reader.take(parseReply(data));
    },
  });
  const body = response.body.getReader();
  const decoder = new StringDecoder();
  const broke = (error: unknown): never => {
    throw disconnected(error);
  };
  for (let size = 0; !over; ) {
    const { done, value } = await body.read().catch(broke);
    if (done) return;
    size += value.length;
    if (size > MAX_STREAM_MB * 2 ** 20) throw new Failure("provider", `the stream ran past ${MAX_STREAM_MB} MB`);
    parser.feed(decoder.write(value));
    // Comment lines are no sign of life: a gateway sends them while the model behind it hangs.
    if (heard) alive();
    heard = false;
  }
  await release(body);
}

async function release(body: ReadableStreamDefaultReader): Promise<void> {
  const hangUp = (): Promise<void> => body.cancel().catch(() => {});
  const timer = setTimeout(hangUp, LINGER_MS);
  const last = await body.read().catch(() => undefined);
  clearTimeout(timer);
  if (last && !last.done) await hangUp();
}
