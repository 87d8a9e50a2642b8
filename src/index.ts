import { openai } from "../adapters/openai/index.ts";
import { provideDefaultModel } from "./agent/options.ts";

export * from "../adapters/openai/index.ts";
export { postgres } from "../adapters/postgres/index.ts";
export * from "./agent/index.ts";
export * from "./memory/index.ts";

provideDefaultModel(openai);
