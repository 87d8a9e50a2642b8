import { presets } from "../../adapters/openai/presets.ts";
import { RingiError } from "../agent/errors.ts";
import type { Model } from "../agent/model.ts";
import { type AgentOptions, modelOf } from "../agent/options.ts";

/** The agent's model, unless it lacks the key that its provider demands. Finding out sends nothing. */
export async function usableModel(options: AgentOptions): Promise<Model | undefined> {
  const model = modelOf(options);
  if (!Object.hasOwn(presets, model.provider)) return model;
  // Our own models check their key first, and then give up on a request that is aborted already.
  const request = { messages: [], tools: [], signal: AbortSignal.abort() };
  const failure: unknown = await model.respond(request, () => {}).catch((error: unknown) => error);
  return failure instanceof RingiError && failure.code === "authentication" ? undefined : model;
}
