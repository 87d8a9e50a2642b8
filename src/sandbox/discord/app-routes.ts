import { commandsBody } from "./bodies.ts";
import { guildId, memberWithId, names } from "./guild.ts";
import { applicationId, guildJson, memberJson, roomJson, userJson } from "./payloads.ts";
import { parseForm, refuse } from "./refusal.ts";
import type { Routes } from "./rest.ts";
import type { Service } from "./service.ts";

const messageContentFlag = 1 << 19;

/** The routes about the app, its commands, the server and its users. */
export function appRoutes(service: Service): Routes {
  const { guild, settings } = service;
  return {
    "GET /gateway/bot": () => ({
      url: settings.socketUrl,
      shards: 1,
      session_start_limit: { total: 1000, remaining: 1000, reset_after: 86_400_000, max_concurrency: 1 },
    }),
    "GET /applications/@me": () => ({
      id: applicationId,
      name: names.bot,
      flags: settings.messageContent ? messageContentFlag : 0,
    }),
    "GET /applications/{application_id}/commands": ({ body }) => {
      if (body.with_localizations === "true") return service.commands;
      const bare = (key: string, value: unknown): unknown => (key.endsWith("_localizations") ? undefined : value);
      return JSON.parse(JSON.stringify(service.commands, bare));
    },
    "PUT /applications/{application_id}/commands": ({ params, body }) => {
      if (params.application_id !== applicationId) refuse(50001);
      const added = { application_id: applicationId, version: guild.nextId(), nsfw: false };
      service.commands = parseForm(commandsBody, body).map((command) => ({ id: guild.nextId(), ...command, ...added }));
      return service.commands;
    },
    "GET /users/@me": () => userJson("bot"),
    "GET /users/{user_id}": ({ params }) => userJson(memberWithId(params.user_id) ?? refuse(10013)),
    "POST /users/@me/channels": ({ body }) => {
      const member = memberWithId(String(body.recipient_id)) ?? refuse(10013);
      if (member === "bot" || member === "other-bot") refuse(50007);
      return roomJson(guild.channel("direct", member));
    },
    "GET /guilds/{guild_id}": ({ params }) => (params.guild_id === guildId ? guildJson(guild) : refuse(10004)),
    "GET /guilds/{guild_id}/members/{user_id}": ({ params }) => {
      if (params.guild_id !== guildId) refuse(10004);
      return memberJson(guild, memberWithId(params.user_id) ?? refuse(10007));
    },
  };
}
