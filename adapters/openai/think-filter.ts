const OPEN = "<think>";
const CLOSE = "</think>";
const NOTABLE = /[`~<\n]/;
const TOKENS = /`+|~{3,}|\n|<think>/g;
const UNFINISHED = /(`+|~+|<(t(h(i(nk?)?)?)?)?)$/;

type Emit = (type: "text" | "reasoning", text: string) => void;

/** Parts `<think>` spans from the answer, however the stream is chunked. A tag in Markdown code is text. */
export class ThinkFilter {
  readonly #emit: Emit;
  readonly #scope: "anywhere" | "leading";
  /** The end of the input so far, when it may be the start of a token. */
  #held = "";
  #thinking = false;
  /** The backticks or tildes that opened the code we are in. */
  #code = "";
  #lastText = "\n";
  #progress: "start" | "thought" | "answering" = "start";

  /** `leading` suits JSON, where a later tag is inside a string. */
  constructor(emit: Emit, scope: "anywhere" | "leading" = "anywhere") {
    this.#emit = emit;
    this.#scope = scope;
  }

  write(chunk: string): void {
    let rest = this.#held + chunk;
    this.#held = "";
    while (rest) rest = this.#thinking ? this.#readThought(rest) : this.#readAnswer(rest);
  }

  end(): void {
    if (!this.#thinking) this.#answer(this.#held);
    else if (this.#held) this.#emit("reasoning", this.#held);
    this.#held = "";
  }

  /** Returns what follows the span. */
  #readThought(input: string): string {
    const close = input.indexOf(CLOSE);
    const tag = input.lastIndexOf("<");
    if (close < 0 && tag >= 0 && CLOSE.startsWith(input.slice(tag))) this.#held = input.slice(tag);
    const thought = input.slice(0, close < 0 ? input.length - this.#held.length : close);
    if (thought) this.#emit("reasoning", thought);
    this.#thinking = close < 0;
    return close < 0 ? "" : input.slice(close + CLOSE.length);
  }

  /** Returns what follows an opening tag. */
  #readAnswer(input: string): string {
    if (!NOTABLE.test(input)) {
      this.#answer(input);
      return "";
    }
    const unfinished = UNFINISHED.exec(input)?.[0] ?? "";
    const settled = input.slice(0, input.length - unfinished.length);
    for (const { 0: token, index } of settled.matchAll(TOKENS)) {
      // In the middle of a line, tildes are only decoration.
      if (token[0] === "~" && (settled[index - 1] ?? this.#lastText.at(-1)) !== "\n") continue;
      if (token !== OPEN) this.#trackCode(token);
      else if (this.#opensSpan(settled.slice(0, index))) {
        this.#answer(settled.slice(0, index));
        this.#thinking = true;
        if (this.#progress === "start") this.#progress = "thought";
        return input.slice(index + OPEN.length);
      }
    }
    this.#answer(settled);
    this.#held = unfinished;
    return "";
  }

  #opensSpan(before: string): boolean {
    return this.#scope === "leading" ? this.#progress !== "answering" && !before.trim() : !this.#code;
  }

  #trackCode(token: string): void {
    const fenced = this.#code.length >= 3;
    if (token === "\n") {
      // A stray backtick must not turn the rest of the reply into code.
      if (!fenced) this.#code = "";
    } else if (!this.#code) this.#code = token;
    else if (fenced ? token.startsWith(this.#code) : token === this.#code) this.#code = "";
  }

  #answer(text: string): void {
    this.#lastText = text || this.#lastText;
    const shown = this.#progress === "thought" ? text.trimStart() : text;
    if (!shown) return;
    if (this.#progress !== "answering" && shown.trim()) this.#progress = "answering";
    this.#emit("text", shown);
  }
}
