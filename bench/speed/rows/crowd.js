import { figure, median, repeat } from "../sampling.js";
import { startBot, startModel } from "../stage.js";

const size = 1000;
const perSecond = 200;
const rounds = Number(process.env.BENCH_ROUNDS ?? 10);
const pace = { batch: 20, pauseMs: 500, patienceMs: 100_000 };
/** What the live heap may differ by, from the first rounds to the last, and still count as level. */
const levelWithin = 1.05;

const megabytes = (bytes) => `${figure(bytes / 1e6)} MB`;

export async function measure() {
  const model = await startModel();
  const bot = await startBot("slack", model);
  await repeat(20, () => bot.turn());
  const results = await repeat(rounds, async (round) => {
    await model.expectCrowd({ size, ...pace });
    const turns = await bot.crowd(size, perSecond);
    await bot.check();
    const ackMs = Math.max(...turns.map((turn) => turn.ackMs));
    // Weighing the heap takes a forced collection, which no other round has the benefit of.
    const heap = round === 1 || round === rounds - 1 ? await bot.liveHeap() : undefined;
    const result = { ackMs, heap, atOnce: await model.mostAtOnce(), peakRss: await bot.peakRss() };
    const answered = `answered in ${figure(median(turns.map(({ ms }) => ms)) / 1000)} s`;
    const memory = `peak ${megabytes(result.peakRss)}`;
    console.error(`  round ${round + 1}: slowest acknowledgement ${figure(ackMs)} ms, ${answered}, ${memory}`);
    return result;
  });
  const ackMs = Math.max(...results.map((result) => result.ackMs));
  const atOnce = Math.min(...results.map((result) => result.atOnce));
  const [early, last] = [results[1] ?? results[0], results.at(-1)];
  return [
    {
      measure: `${figure(atOnce)} threads streaming at once: slowest acknowledgement`,
      ringi: `${figure(ackMs)} ms`,
      target: "within 3 s",
      holds: atOnce === size && ackMs <= 3000,
    },
    {
      measure: `Peak resident memory with those threads, after round ${rounds}`,
      ringi: megabytes(last.peakRss),
      target: "under 500 MB",
      holds: last.peakRss < 500e6,
    },
    {
      measure: "The same, after round 2",
      ringi: megabytes(early.peakRss),
    },
    {
      measure: `Live heap after round ${rounds} of them, against round 2`,
      ringi: `${megabytes(last.heap)} against ${megabytes(early.heap)}`,
      target: "no growth (within 5%)",
      holds: last.heap <= early.heap * levelWithin,
    },
  ];
}
