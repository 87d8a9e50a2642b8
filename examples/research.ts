// Run with a topic as its argument. It needs a model, and TAVILY_API_KEY, EXA_API_KEY or SEARXNG_URL.
import { research } from "./research-agent.ts";

console.log(await research(process.argv.slice(2).join(" ") || "How do heat pumps perform in cold climates?"));
