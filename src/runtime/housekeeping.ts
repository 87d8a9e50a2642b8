import { expireRequests } from "./decisions.ts";
import type { Runtime } from "./runtime.ts";
import { fireSchedules } from "./schedules/fire.ts";

/** Every replica does every chore. The database sees to it that each piece of work is done by one of them. */
const chores: { every: string; run(runtime: Runtime): Promise<void> }[] = [
  { every: "*/2 * * * * *", run: expireRequests },
  { every: "*/2 * * * * *", run: fireSchedules },
];

/** Gives the way to stop it. */
export async function startHousekeeping(runtime: Runtime): Promise<() => Promise<void>> {
  const { schedule } = await import("node-cron");
  const busy = new Map<unknown, Promise<void>>();
  const tasks = chores.map((chore) => {
    const tick = (): void => {
      if (busy.has(chore)) return;
      const work = chore.run(runtime).catch((err: unknown) => runtime.log.warn({ err }, "Housekeeping failed"));
      busy.set(
        chore,
        work.finally(() => busy.delete(chore)),
      );
    };
    // A missed tick does no harm, since the next one finds the same work.
    return schedule(chore.every, tick, { suppressMissedWarning: true });
  });
  return async () => {
    await Promise.all([...tasks.map((task) => task.destroy()), ...busy.values()]);
  };
}
