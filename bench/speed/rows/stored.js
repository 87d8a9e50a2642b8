import { setTimeout as sleep } from "node:timers/promises";
import { byName, figure, interleave, list, median, repeat } from "../sampling.js";
import { newDatabase, startBot, startContender, startModel } from "../stage.js";

const platforms = { Slack: "slack", Discord: "discord" };
const storing = ["LangGraph", "Mastra"];
/** A turn's bookkeeping goes on after its answer has arrived, and is counted. */
const tailMs = 40;

async function costOfTurns(host, count) {
  const readings = [await host.meters()];
  await repeat(count, async () => {
    await host.turn();
    await sleep(tailMs);
    readings.push(await host.meters());
  });
  const statements = readings.slice(1).map((reading, index) => reading.statements - readings[index].statements);
  return { cpuMs: (readings.at(-1).cpuMs - readings[0].cpuMs) / count, statements };
}

export async function measure() {
  const model = await startModel();
  const bots = Object.keys(platforms);
  const hosts = {
    ...(await byName(bots, (name) => startBot(platforms[name], model))),
    ...(await byName(storing, async (name) => startContender(name, model, await newDatabase()))),
  };
  const names = Object.keys(hosts);
  await Promise.all(names.map((name) => repeat(150, () => hosts[name].turn())));
  const samples = await interleave(names, 7, (name) => costOfTurns(hosts[name], 10));
  for (const name of bots) await hosts[name].check();
  const statements = (name) => median(samples[name].flatMap((sample) => sample.statements));
  const cpuMs = (name) => median(samples[name].map((sample) => sample.cpuMs));
  const describeCpu = (name) => `${figure(cpuMs(name))} ms`;
  return [
    {
      measure: "Statements for a turn, from chat event to delivered reply",
      ringi: list(bots, statements),
      beside: list(storing, statements),
      target: "at most 18",
      holds: bots.every((name) => statements(name) <= 18),
    },
    {
      measure: "CPU for that turn",
      ringi: list(bots, describeCpu),
      beside: list(storing, describeCpu),
      target: "less than either",
      holds: Math.max(...bots.map(cpuMs)) < Math.min(...storing.map(cpuMs)),
    },
  ];
}
