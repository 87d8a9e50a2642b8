import { DomHandler } from "domhandler";
import type { Limits } from "./limits.ts";
import { Refusal } from "./refusal.ts";

/** Builds a tree no deeper than the limit, so that the readers may recurse. */
export class Tree extends DomHandler {
  readonly #limits: Limits;

  constructor(limits: Limits) {
    super();
    this.#limits = limits;
  }

  override onopentag(name: string, attributes: Record<string, string>): void {
    if (this.tagStack.length > this.#limits.depth) throw tooDeep(this.#limits);
    super.onopentag(name, attributes);
  }
}

export function tooDeep({ depth }: Limits): Refusal {
  return new Refusal("too-large", `it is nested more than ${depth} levels deep. Save it as plain text or PDF.`);
}
