import { byName, figure, interleave, list, median } from "../sampling.js";
import { peers, startContender, startModel } from "../stage.js";

export async function measure() {
  const model = await startModel();
  const names = ["bare loop", "Ringi", ...peers];
  const hosts = await byName(names, (name) => startContender(name, model));
  await interleave(names, 1, (name) => hosts[name].cpuMsOfTurns(300));
  const samples = await interleave(names, 15, (name) => hosts[name].cpuMsOfTurns(20));
  const ratio = (name) => median(samples[name].map((ms, round) => ms / samples["bare loop"][round]));
  const describe = (name) => `${figure(ratio(name))} (${figure(median(samples[name]))} ms)`;
  return [
    {
      measure: "CPU for a turn in memory, against a bare loop",
      ringi: describe("Ringi"),
      beside: list(["bare loop", ...peers], describe),
      target: "at most 0.8",
      holds: ratio("Ringi") <= 0.8,
    },
  ];
}
