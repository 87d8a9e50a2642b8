import { type Logger, LogLevel } from "@slack/bolt";
import type { Log } from "../../src/agent/log.ts";

/** Bolt's debug lines and the later arguments of its others hold whole payloads, so neither is passed on. */
export function boltLogger(log: Log): Logger {
  const to =
    (level: keyof Log) =>
    (first: unknown): void => {
      if (typeof first !== "string") return;
      log[level]({ platform: "slack" }, first.replace(/\b(xox\w|xapp)[-.][\w.-]+/g, "[token]").slice(0, 300));
    };
  const ignore = (): void => {};
  return {
    debug: ignore,
    info: to("debug"),
    warn: to("warn"),
    error: to("warn"),
    getLevel: () => LogLevel.INFO,
    setLevel: ignore,
    setName: ignore,
  };
}
