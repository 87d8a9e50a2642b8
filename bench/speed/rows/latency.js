import { setTimeout as sleep } from "node:timers/promises";
import { byName, figure, interleave, list, median, quantile, repeat } from "../sampling.js";
import { newDatabase, startBot, startModel, withClient } from "../stage.js";

const platforms = { Slack: "slack", Discord: "discord" };
/** Each sample finds the machine at rest, and discord.js within the 50 requests a second that it allows itself. */
const restMs = 45;

export async function measure() {
  const model = await startModel();
  const names = Object.keys(platforms);
  const bots = await byName(names, (name) => startBot(platforms[name], model));
  await Promise.all(names.map((name) => repeat(150, () => bots[name].turn())));
  const samples = await withClient(await newDatabase(), async (sql) => {
    await sql.query("CREATE TABLE notes (id serial PRIMARY KEY, body text)");
    return interleave([...names, "insert"], 200, async (name) => {
      await sleep(restMs);
      if (name === "insert") return timeInsert(sql);
      const { order, sentAt } = await bots[name].turn();
      return (await model.askedAt(order)) - sentAt;
    });
  });
  for (const name of names) await bots[name].check();
  const ratio = (name) => median(samples[name]) / median(samples.insert);
  const times = (name) => `${figure(median(samples[name]))} ms, p99 ${figure(quantile(samples[name], 0.99))} ms`;
  return [
    {
      measure: "Chat event to model request, against one committed insert",
      ringi: list(names, (name) => `${figure(ratio(name))} (${times(name)})`),
      beside: `insert 1 (${times("insert")})`,
      target: "at most 10 at the median",
      holds: names.every((name) => ratio(name) <= 10),
    },
  ];
}

async function timeInsert(sql) {
  const began = performance.now();
  await sql.query("INSERT INTO notes (body) VALUES ($1)", ["Where is my order?"]);
  return performance.now() - began;
}
