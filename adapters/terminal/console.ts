import { createInterface, type Interface } from "node:readline";
import { Writable } from "node:stream";
import { styleText } from "node:util";
import { forTerminal } from "../../src/agent/printer.ts";

export type Style = "bold" | "dim" | "italic" | "strikethrough" | "underline" | "cyan" | "green" | "red";

/** A piece of output. Its text is never trusted: only its styles become escape sequences. */
export type Ink = string | { text: string; styles: Style[] };

export function styled(text: string, ...styles: Style[]): Ink {
  return { text, styles };
}

export interface Streams {
  input: NodeJS.ReadableStream & { isTTY?: boolean };
  output: NodeJS.WritableStream & { isTTY?: boolean; columns?: number; hasColors?(): boolean };
}

export type Heard = { kind: "line"; text: string } | { kind: "interrupted" | "withdrawn" | "ended" };

const eraseLine = "\r\x1b[2K";

/** The keyboard and the screen, or two pipes. */
export class Console {
  /** A person is typing and reading. */
  readonly isInteractive: boolean;
  readonly hasStyles: boolean;
  /** Ctrl-C was pressed while nothing was being asked. */
  onInterrupt = (): void => {};
  readonly #output: Streams["output"];
  readonly #reader: Interface;
  readonly #lines: string[] = [];
  #question: { settle(heard: Heard): void } | undefined;
  #pasted: string[] = [];
  /** Output that came during a question, and does not end its line yet. */
  #held = "";
  #isMidLine = false;
  #hasEnded = false;

  constructor({ input, output }: Streams) {
    this.#output = output;
    this.isInteractive = Boolean(input.isTTY && output.isTTY);
    this.hasStyles = output.hasColors?.() ?? false;
    // What is typed during an answer is kept, but not echoed into the middle of it.
    const echo = new Writable({
      write: (chunk, _encoding, done) => {
        if (this.#question && this.isInteractive) output.write(chunk);
        done();
      },
    });
    Object.defineProperty(echo, "columns", { get: () => output.columns });
    this.#reader = createInterface({ input, output: echo, terminal: this.isInteractive, crlfDelay: Infinity })
      .on("line", (line) => this.#hear(line))
      .on("SIGINT", () => this.interrupt())
      .on("close", () => setImmediate(() => this.#end()));
  }

  write(...pieces: Ink[]): void {
    const text = this.#held + this.#paint(pieces);
    const isAsking = this.#question !== undefined && this.isInteractive;
    const shown = isAsking ? text.slice(0, text.lastIndexOf("\n") + 1) : text;
    this.#held = text.slice(shown.length);
    if (shown === "") return;
    this.#output.write(isAsking ? eraseLine + shown : shown);
    this.#isMidLine = !shown.endsWith("\n");
    if (isAsking) this.#reader.prompt(true);
  }

  /** Writes on a line of its own. */
  line(...pieces: Ink[]): void {
    this.endLine();
    this.write(...pieces, "\n");
  }

  endLine(): void {
    if (this.#isMidLine || this.#held) this.write("\n");
  }

  /** The next line, even if it was typed ahead. Through a pipe the prompt is not shown. */
  read(prompt: string, withdraw: AbortSignal): Promise<Heard> {
    const question = this.#ask([styled(prompt, "bold")], true);
    const onAbort = (): void => this.#question?.settle({ kind: "withdrawn" });
    withdraw.addEventListener("abort", onAbort);
    return question.finally(() => withdraw.removeEventListener("abort", onAbort));
  }

  /** At a keyboard, only what is typed after the question appears can answer it. */
  async ask(...prompt: Ink[]): Promise<Heard> {
    const heard = await this.#ask(prompt, !this.isInteractive);
    if (!this.isInteractive) this.line(...prompt, heard.kind === "line" ? heard.text : "");
    return heard;
  }

  /** Leaves a line for the next reader. */
  putBack(line: string): void {
    this.#lines.unshift(line);
  }

  interrupt(): void {
    if (this.#question) this.#question.settle({ kind: "interrupted" });
    else this.onInterrupt();
  }

  /** Drops whatever has not been read. */
  close(): void {
    this.#lines.length = 0;
    this.#reader.close();
    this.#end();
  }

  async #ask(prompt: Ink[], takesTypeAhead: boolean): Promise<Heard> {
    const text = takesTypeAhead ? this.#lines.shift() : undefined;
    if (text !== undefined && this.isInteractive) this.line(...prompt, text);
    if (text !== undefined) return { kind: "line", text };
    if (this.#hasEnded) return { kind: "ended" };
    this.endLine();
    if (!takesTypeAhead) this.#dropTyped();
    const heard = await new Promise<Heard>((resolve) => {
      const settle = (heard: Heard): void => {
        this.#question = undefined;
        resolve(heard);
      };
      this.#question = { settle };
      this.#reader.setPrompt(this.#paint(prompt));
      if (this.isInteractive) this.#reader.prompt(true);
    });
    if (heard.kind === "interrupted") this.#dropTyped();
    if (heard.kind !== "line" && this.isInteractive) this.#output.write(heard.kind === "withdrawn" ? eraseLine : "\n");
    return heard;
  }

  #hear(line: string): void {
    if (!this.isInteractive) this.#deliver(line);
    // Lines that arrive together were pasted, and are one message.
    else if (this.#pasted.push(line) === 1) setImmediate(() => this.#deliver(this.#pasted.splice(0).join("\n")));
  }

  #deliver(text: string): void {
    if (this.#question) this.#question.settle({ kind: "line", text });
    else this.#lines.push(text);
  }

  #end(): void {
    this.#hasEnded = true;
    this.#question?.settle({ kind: "ended" });
  }

  #dropTyped(): void {
    if (!this.isInteractive || this.#hasEnded || !this.#reader.line) return;
    this.#reader.write(null, { ctrl: true, name: "e" });
    this.#reader.write(null, { ctrl: true, name: "u" });
  }

  #paint(pieces: Ink[]): string {
    const paint = (piece: Ink): string => {
      if (typeof piece === "string") return forTerminal(piece);
      const styles = this.hasStyles ? piece.styles : [];
      // A style ends within its line, so that output can be cut at any line's end.
      const inStyle = (line: string): string =>
        styles.reduce((text, style) => styleText(style, text, { validateStream: false }), line);
      return forTerminal(piece.text).replace(/.+/g, inStyle);
    };
    return pieces.map(paint).join("");
  }
}
