import { workerData } from "node:worker_threads";

// A thread of the worker process, awake while a parser holds the main one. It ends the process when that
// outgrows its memory cap or outlives the bot.
const memoryCap: Float64Array = workerData;
const parent = process.ppid;

setInterval(() => {
  const outgrown = process.memoryUsage.rss() > (memoryCap[0] as number);
  if (outgrown || process.ppid !== parent) process.kill(process.pid, "SIGKILL");
}, 50);
