import { RingiError } from "./errors.ts";

/** Milliseconds, or a number with its unit, as in `"4h"`. */
export type Duration = number | `${number}${"ms" | "s" | "m" | "h" | "d"}`;

const unitMs: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const longestMs = 3650 * 86_400_000;

export function toMs(duration: Duration, setting: string): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?([a-z]+)$/.exec(String(duration)) ?? [];
  const ms = typeof duration === "number" ? duration : Number(amount) * (unitMs[unit] ?? Number.NaN);
  if (ms > 0 && ms <= longestMs) return ms;
  throw new RingiError(
    "invalid_config",
    `${setting} is ${JSON.stringify(duration)}; give a time of up to ten years, such as "30s", "15m", "4h" or "7d".`,
  );
}
