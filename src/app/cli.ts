#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, CommanderError, Option } from "commander";
import { auditEvents } from "../agent/audit.ts";
import { RingiError } from "../agent/errors.ts";
import { loadDotEnv } from "./environment.ts";
import { censorFor } from "./log.ts";

const { version } = createRequire(import.meta.url)("ringi/package.json") as { version: string };
const configOption = new Option("-c, --config <file>", "the bot's config (default: ringi.config.ts, .js or .mjs)");

// Each command loads its own code, so that --help and the small commands stay quick.
const program = new Command("ringi")
  .description("A self-hosted AI agent for Slack and Discord")
  .version(version)
  .showHelpAfterError("Run ringi --help for the commands and their options.")
  .exitOverride()
  .hook("preAction", () => loadDotEnv());

program
  .command("start")
  .description("run the bot")
  .addOption(configOption)
  .action(async (options) => (await import("./start.ts")).start(options));

program
  .command("migrate")
  .description("bring the database up to date, as start does")
  .action(async () => (await import("./cli/migrate.ts")).migrate());

program
  .command("audit")
  .description("print the log of requests, votes and tool outcomes")
  .addOption(new Option("--format <format>", "how to print it").choices(["text", "jsonl", "csv"]).default("text"))
  .addOption(new Option("--event <event>", "only this kind of record").choices(auditEvents))
  .option("--since <time>", "from this date or time on")
  .option("--until <time>", "before this date or time")
  .option("--tool <name>", "only this tool")
  .option("--run <id>", "only this run")
  .option("--account <account>", "only what this account asked for or did, as in slack:U123")
  .action(async (options) => (await import("./cli/audit.ts")).audit(options));

/** 1 is a failure, and 2 a wrong use of the command line. */
function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const text = error instanceof RingiError ? error.message : String((error as Error)?.stack ?? error);
  process.stderr.write(`ringi: ${censorFor(process.env)(text)}\n`);
  return 1;
}

// A reader such as `head` may leave early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));
await program.parseAsync().catch((error: unknown) => {
  process.exitCode = report(error);
});
// A config file may have left timers or sockets open.
process.stdout.write("", () => process.exit());
