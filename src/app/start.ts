import { Database } from "../../adapters/postgres/database.ts";
import { locationFrom } from "../../adapters/postgres/index.ts";
import { RingiError } from "../agent/errors.ts";
import { Bot } from "./bot.ts";
import { readEnvironment } from "./environment.ts";
import { externalRoute } from "./external-route.ts";
import { type Route, sendJson, serveHttp } from "./http.ts";
import { loadBot } from "./load-config.ts";
import { createLog } from "./log.ts";
import { hasPlatformToken, platformsFrom } from "./platforms.ts";

/** Within the ten seconds that Docker allows before it kills. */
const drainMs = 7000;

/** Runs the bot until the process is told to end. */
export async function start({ config }: { config?: string }): Promise<void> {
  const env = readEnvironment(process.env);
  const log = createLog(env.RINGI_LOG_LEVEL);
  // A stray promise in somebody's tool must not take every conversation down with it.
  process.on("unhandledRejection", (err) => log.error({ err }, "A promise was rejected with nothing to catch it"));
  const options = await loadBot(config);
  if (!hasPlatformToken(env)) {
    throw new RingiError("invalid_config", "No platform is set up. Put SLACK_BOT_TOKEN or DISCORD_TOKEN in .env.");
  }

  const http = await serveHttp(env.HOST, env.PORT, log);
  const database = new Database(locationFrom(process.env), { log, role: "bot" });
  // The database starts on its own thread while the platforms' libraries load. `start` reports a failure.
  database.open().catch(() => {});
  const { platforms, routes } = await platformsFrom(env, log);
  const bot = new Bot({ options, env, database, platforms, log });
  http.routes.push(healthRoute(bot), ...routes, externalRoute(bot.runtime, env.RINGI_API_TOKEN));
  try {
    await bot.start();
    const ending = untilSignalled();
    log.info({ url: http.url, platforms: platforms.map(({ name }) => name) }, "Ringi is ready");
    log.info({ signal: await ending }, "Finishing the runs in progress");
  } finally {
    await bot.stop(drainMs);
    await http.close();
  }
}

export function healthRoute(bot: Bot): Route {
  return async (_request, response, path) => {
    if (path === "/healthz") return sendJson(response, 200, { alive: true });
    if (path !== "/readyz") return false;
    const health = await bot.health();
    return sendJson(response, Object.values(health).every(Boolean) ? 200 : 503, health);
  };
}

/** npm passes on a Ctrl-C that the process has had already, so a second signal must not cut the drain short. */
export function untilSignalled(): Promise<string> {
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => resolve(signal));
  });
}
