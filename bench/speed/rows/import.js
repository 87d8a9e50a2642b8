import { execFileSync } from "node:child_process";
import { baseEnv, pathOf } from "../child.js";
import { figure, interleave, list, median } from "../sampling.js";
import { peers } from "../stage.js";

const packages = {
  Ringi: "ringi",
  "@openai/agents": "@openai/agents",
  LangGraph: "@langchain/langgraph",
  ai: "ai",
  Mastra: "@mastra/core/agent",
};

function importMs(name) {
  const program = `const began = performance.now();
    await import("${packages[name]}");
    console.log(performance.now() - began);`;
  const options = { cwd: pathOf(name === "Ringi" ? "." : "../peers"), env: baseEnv, timeout: 60_000 };
  return Number(execFileSync(process.execPath, ["--input-type=module", "--eval", program], options));
}

export async function measure() {
  const names = ["Ringi", ...peers];
  await interleave(names, 1, importMs);
  const samples = await interleave(names, 7, importMs);
  const ms = (name) => median(samples[name]);
  const describe = (name) => `${figure(ms(name))} ms`;
  return [
    {
      measure: "Importing the package",
      ringi: describe("Ringi"),
      beside: list(peers, describe),
      target: "no slower than the fastest peer",
      holds: ms("Ringi") <= Math.min(...peers.map(ms)),
    },
  ];
}
