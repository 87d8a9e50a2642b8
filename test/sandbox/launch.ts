import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launch } from "../support/process.ts";

/** A folder in which the built `ringi start` is run with no tokens, as often as a test likes. */
export async function sandboxFolder() {
  const cwd = await mkdtemp(join(tmpdir(), "ringi-sandbox-"));
  const started: ReturnType<typeof launch>[] = [];
  return {
    cwd,
    async start(env: Record<string, string> = {}, args: string[] = []) {
      const running = launch(["start", ...args], { cwd, env });
      started.push(running);
      const [, url = ""] = await running.prints(/sandbox is ready: (\S+)\n[\s\S]*Ctrl-C/);
      return { ...running, url };
    },
    async remove() {
      await Promise.all(started.map((running) => running.end()));
      await rm(cwd, { recursive: true, force: true });
    },
  };
}

export type Sandbox = Awaited<ReturnType<Awaited<ReturnType<typeof sandboxFolder>>["start"]>>;
