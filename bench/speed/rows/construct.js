import { byName, figure, interleave, list, median } from "../sampling.js";
import { peers, startContender, startModel } from "../stage.js";

export async function measure() {
  const model = await startModel();
  const names = ["Ringi", ...peers];
  const hosts = await byName(names, (name) => startContender(name, model));
  await interleave(names, 2, (name) => hosts[name].construction(1000));
  const samples = await interleave(names, 7, (name) => hosts[name].construction(1000));
  const us = (name) => median(samples[name].map((sample) => sample.us));
  const bytes = (name) => median(samples[name].map((sample) => sample.bytes));
  const describe = (name) => `${figure(us(name))} µs, ${figure(bytes(name))} B`;
  return [
    {
      measure: "Constructing an agent with one tool",
      ringi: describe("Ringi"),
      beside: list(peers, describe),
      target: "no slower than the fastest peer, and at most 1.2 KB",
      holds: us("Ringi") <= Math.min(...peers.map(us)) && bytes("Ringi") <= 1200,
    },
  ];
}
