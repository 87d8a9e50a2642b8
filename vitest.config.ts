import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/corpus/**", "test/browser/**"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 20 } },
    // Most suites wait on sockets, so even a small machine runs several at once.
    maxWorkers: 3,
    // Built files run as Node loads them, as they do for users.
    server: { deps: { external: [/\/dist\//] } },
  },
});
