import type { Log } from "./log.ts";
import type { Model } from "./model.ts";
import type { Store } from "./store.ts";
import type { Tool } from "./tool.ts";
import type { Toolkit } from "./toolkit.ts";

export interface AgentOptions {
  name?: string;
  /** By default, the model that the environment names. */
  model?: Model;
  instructions?: string;
  tools?: (Tool | Toolkit)[];
  memory?: Toolkit;
  knowledge?: Toolkit;
  /** Without one, sessions live in memory. */
  store?: Store;
  history?: {
    /** How many earlier runs a prompt holds at most. 20 by default. */
    runs?: number;
    /** Their budget, by estimate. 32,000 by default. */
    tokens?: number;
  };
  limits?: {
    /** Model requests in a row, with no person taking part. 10 by default. */
    loops?: number;
  };
  log?: Log;
}

let makeDefaultModel: (() => Model) | undefined;
let defaultModel: Model | undefined;

/** The package's entry file calls this, since the agent may import no adapter. */
export function provideDefaultModel(make: () => Model): void {
  makeDefaultModel = make;
}

export function modelOf(options: AgentOptions): Model | undefined {
  if (options.model) return options.model;
  defaultModel ??= makeDefaultModel?.();
  return defaultModel;
}
