import { defineConfig } from "vitest/config";

// Apart from `npm test`: they need outside data or a browser, or start a process for every example.
const optional = ["corpus", "browser", "examples"];

export default defineConfig({
  test: {
    globalSetup: "test/support/global-setup.ts",
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 20 } },
    // Most suites wait on sockets, so even a small machine runs several at once.
    maxWorkers: 3,
    // Built files run as Node loads them, as they do for users.
    server: { deps: { external: [/\/dist\//] } },
    projects: [
      {
        extends: true,
        test: { name: "main", include: ["test/**/*.test.ts"], exclude: optional.map((name) => `test/${name}/**`) },
      },
      ...optional.map((name) => ({ extends: true as const, test: { name, include: [`test/${name}/**/*.test.ts`] } })),
    ],
  },
});
