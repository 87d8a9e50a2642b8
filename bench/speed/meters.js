import { createRequire } from "node:module";

let statements = 0;

/** Counts what is sent through the copy of `pg` that the given file would load. */
export function countStatements(from) {
  const { prototype } = createRequire(from)("pg").Client;
  const { query } = prototype;
  prototype.query = function (...args) {
    statements++;
    return query.apply(this, args);
  };
}

/** CPU is that of every thread in the process, the collector's and the compiler's included. */
export function meters() {
  const { user, system } = process.cpuUsage();
  return { cpuMs: (user + system) / 1000, statements };
}

export function liveHeap() {
  globalThis.gc();
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}
