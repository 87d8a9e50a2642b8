// Preloaded into `ringi start`, to read its meters.
import { isMainThread } from "node:worker_threads";
import { serve } from "./child.js";
import { countStatements, liveHeap, meters } from "./meters.js";

if (isMainThread) {
  countStatements(import.meta.url);
  serve({ meters, liveHeap, peakRss: () => process.resourceUsage().maxRSS * 1024 });
}
