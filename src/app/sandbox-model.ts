import { RingiError } from "../agent/errors.ts";
import type { Model } from "../agent/model.ts";
import { type AgentOptions, modelOf } from "../agent/options.ts";

/** The agent's model, unless it lacks the key that its provider demands. Finding out sends nothing. */
export function usableModel(options: AgentOptions): Model | undefined {
  const model = modelOf(options);
  try {
    model.check?.();
    return model;
  } catch (error) {
    if (error instanceof RingiError && error.code === "authentication") return undefined;
    throw error;
  }
}
