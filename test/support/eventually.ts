import { vi } from "vitest";

/** Waits until the assertions pass. Unlike `expect.poll`, it works in hooks and in concurrent tests. */
export function eventually<T>(assert: () => T | Promise<T>) {
  return vi.waitFor(assert, { timeout: 20_000, interval: 20 });
}
