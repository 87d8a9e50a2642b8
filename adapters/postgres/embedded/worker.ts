import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { createCluster, execute, startBackend } from "./backend.ts";
import { portLink } from "./link.ts";
import { Multiplexer } from "./multiplexer.ts";

export interface Task {
  kind: "create" | "serve";
  path: string;
}

export type Command = { kind: "connect"; port: MessagePort } | { kind: "stop" };

const task = workerData as Task;

if (task.kind === "create") {
  await createCluster(task.path);
  process.exit(0);
}

const backend = await startBackend(task.path);
const multiplexer = new Multiplexer((request) => execute(backend, request));

parentPort?.on("message", async (command: Command) => {
  if (command.kind === "connect") return multiplexer.accept(portLink(command.port));
  await multiplexer.close();
  await backend.close();
  process.exit(0);
});
parentPort?.postMessage("ready");
