import type { Button, Text } from "./card.ts";
import type { Account } from "./identity.ts";
import { type Cut, cutAt, takePart } from "./markdown/cut.ts";
import { PlatformError, type Reply, type Step, type Streaming } from "./platform.ts";
import { type Destination, ReplyMessage } from "./reply-message.ts";

/** An answer as a whole, before it is split into messages. */
export interface Composition {
  /** Standard Markdown. */
  text: string;
  steps: Step[];
  footer?: Text;
  buttons: Button[];
}

/** Spreads a growing answer over as many messages as it needs. Only the last one changes. */
export class ReplyPages {
  readonly #to: Destination;
  readonly #mentions: Account[];
  readonly #streaming: Streaming | undefined;
  #slots = 0;
  #full: ReplyMessage[] = [];
  /** The current message first, then any that an earlier version of the answer filled. */
  #open: ReplyMessage[] = [];
  /** The text and the steps that the full messages hold. */
  #done = "";
  #doneSteps = new Set<string>();
  /** Opens again the code fence or table that the last cut was in. */
  #reopen = "";
  /** How much of its text the current message shows, and whether the platform has ended its stream. */
  #current = { length: 0, isClosed: false };

  constructor(to: Destination, mentions: Account[], streaming: Streaming | undefined) {
    this.#to = to;
    this.#mentions = mentions;
    this.#streaming = streaming;
  }

  /** After a rejection it is safe to call again, with the same answer or a later one. */
  async show(answer: Composition, phase: "growing" | "final"): Promise<void> {
    if (!answer.text.startsWith(this.#done)) this.#rewind();
    for (;;) {
      const rest = this.#reopen + answer.text.slice(this.#done.length);
      const steps = answer.steps.filter((step) => !this.#doneSteps.has(step.id));
      const cut = this.#nextCut(rest);
      if (rest.slice(cut.consumed).trim() !== "") {
        await this.#fill(rest, cut, steps);
        continue;
      }
      // An open fence is left open while a stream may add to it.
      const text = phase === "growing" && this.#streaming ? rest.slice(0, cut.consumed) : cut.part;
      const isEmpty = rest.slice(this.#reopen.length).trim() === "" && steps.length === 0 && !answer.footer;
      if (!isEmpty) await this.#write({ ...answer, text, steps }, phase);
      this.#current.length = rest.length;
      if (phase === "final") await this.#tidy(isEmpty ? [] : this.#open.slice(0, 1));
      return;
    }
  }

  #nextCut(rest: string): Cut {
    const { textLength, textUnit } = this.#to.platform.limits;
    const fits = (part: string): boolean => {
      const text = this.#to.platform.markup(part, this.#mentions);
      return (textUnit === "bytes" ? Buffer.byteLength(text) : text.length) <= textLength;
    };
    const longest = takePart(rest, fits);
    const { length, isClosed } = this.#current;
    return isClosed && length > this.#reopen.length && length < longest.consumed ? cutAt(rest, length) : longest;
  }

  async #fill(rest: string, cut: Cut, steps: Step[]): Promise<void> {
    const finished = steps.filter(({ status }) => status !== "running");
    if (cut.part.trim() !== "") {
      await this.#write({ text: cut.part, steps: finished, buttons: [] }, "final");
      this.#full.push(...this.#open.splice(0, 1));
      for (const { id } of finished) this.#doneSteps.add(id);
    }
    this.#done += rest.slice(this.#reopen.length, cut.consumed);
    this.#reopen = cut.reopen;
    this.#current = { length: 0, isClosed: false };
  }

  async #write(page: Composition, phase: "growing" | "final"): Promise<void> {
    const text = this.#to.platform.markup(page.text, this.#mentions);
    const reply: Reply = { ...page, kind: "reply", text, mentions: this.#mentions };
    const message = this.#open[0] ?? new ReplyMessage(this.#slots++, this.#to, this.#streaming);
    this.#open[0] = message;
    try {
      await message.write(reply, phase);
    } catch (error) {
      if (error instanceof PlatformError && error.failure === "gone") this.#open.shift();
      if (error instanceof PlatformError && error.failure === "stream-closed") this.#current.isClosed = true;
      throw error;
    }
  }

  #rewind(): void {
    this.#open.unshift(...this.#full.splice(0));
    this.#done = "";
    this.#doneSteps.clear();
    this.#reopen = "";
    this.#current = { length: 0, isClosed: false };
  }

  #tidy(last: ReplyMessage[]): Promise<void> {
    const slots = [...this.#full, ...last].map(({ slot }) => slot);
    return this.#to.courier.keepOnly(slots, this.#slots);
  }
}
