// Hosts one library in a process of its own. Its module exports `prepare`, which gives `construct` and `ask`.
import { pathToFileURL } from "node:url";
import { serve } from "./child.js";
import { countStatements, liveHeap, meters } from "./meters.js";
import { answerAbout, newOrder, questionAbout } from "./workload.js";

const [path, baseURL, databaseUrl] = process.argv.slice(2);
if (databaseUrl) countStatements(path);
const { construct, ask } = await (await import(pathToFileURL(path))).prepare({ baseURL, databaseUrl });
const agent = construct();

async function turn() {
  const order = newOrder();
  let answer = "";
  await ask(agent, questionAbout(order), order, (text) => {
    answer += text;
  });
  if (answer !== answerAbout(order)) throw new Error(`The streamed answer is wrong: ${answer}`);
}

serve({
  meters,
  turn,
  async cpuMsOfTurns(count) {
    const before = meters().cpuMs;
    for (let done = 0; done < count; done++) await turn();
    return (meters().cpuMs - before) / count;
  },
  construction(count) {
    const agents = new Array(count).fill(null);
    const heap = liveHeap();
    const began = performance.now();
    for (let index = 0; index < count; index++) agents[index] = construct();
    const us = ((performance.now() - began) * 1000) / count;
    return { us, bytes: (liveHeap() - heap) / agents.length };
  },
});
