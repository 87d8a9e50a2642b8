/** A message is a type byte, then a length that counts itself, then the body. */
const HEADER = 5;

export function typeOf(message: Buffer): string {
  return message.toString("latin1", 0, 1);
}

export function bodyOf(message: Buffer): string {
  return message.toString("utf8", HEADER);
}

export function encode(type: string, body: string): Buffer {
  const message = Buffer.from(`${type}size${body}`);
  message.writeUInt32BE(message.length - 1, 1);
  return message;
}

/** Cuts a stream of Postgres's wire protocol into whole messages. */
export class MessageReader {
  #chunks: Uint8Array[] = [];
  #size = 0;
  #needed = HEADER;

  read(chunk: Uint8Array): Buffer[] {
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    if (this.#size < this.#needed) return [];
    let rest = Buffer.concat(this.#chunks);
    const messages: Buffer[] = [];
    for (;;) {
      this.#needed = rest.length < HEADER ? HEADER : Math.max(HEADER, 1 + rest.readUInt32BE(1));
      if (rest.length < this.#needed) break;
      messages.push(rest.subarray(0, this.#needed));
      rest = rest.subarray(this.#needed);
    }
    this.#chunks = rest.length > 0 ? [rest] : [];
    this.#size = rest.length;
    return messages;
  }
}
