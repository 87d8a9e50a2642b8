import type { Job } from "./queue.ts";
import type { Runtime } from "./runtime.ts";
import { takeTurn } from "./turn.ts";

/** Takes turns off the queue of each platform. Gives the way to drain them. */
export async function startWorker(runtime: Runtime, concurrency: number): Promise<(graceMs: number) => Promise<void>> {
  const { turns } = runtime.store;
  const running = new Map<string, AbortController>();
  await turns.onStop((turnId, by) => running.get(turnId)?.abort(by));

  const handle = async ({ id, attempt, signal }: Job): Promise<void> => {
    // Listed before the claim, so that no Stop falls between the two.
    const stopping = new AbortController();
    running.set(id, stopping);
    try {
      const lease = { turnId: id, attempt };
      const turn = await turns.claim(lease);
      if (turn?.stoppedBy !== undefined) stopping.abort(turn.stoppedBy);
      if (turn) await takeTurn(runtime, { turn, lease, handover: signal, stop: stopping.signal });
    } finally {
      if (running.get(id) === stopping) running.delete(id);
    }
  };
  const queues = await Promise.all(runtime.platforms.map(({ queue }) => runtime.store.openQueue(queue)));
  await Promise.all(queues.map((queue) => queue.work(handle, { concurrency })));
  return async (graceMs) => void (await Promise.all(queues.map((queue) => queue.drain(graceMs))));
}
