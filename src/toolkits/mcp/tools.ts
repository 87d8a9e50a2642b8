import { createHash } from "node:crypto";
import { z } from "zod";
import { fingerprintOf } from "../../agent/arguments.ts";
import { RingiError } from "../../agent/errors.ts";
import type { JsonSchema } from "../../agent/model.ts";
import type { Approval } from "../../agent/pause.ts";
import { type Tool, type ToolContext, tool } from "../../agent/tool.ts";
import type { ListedTool } from "./connection.ts";
import { resultOf } from "./result.ts";
import type { Server } from "./server.ts";

/** The tools that a server last listed, under its rules. */
export function toolsOf(server: Server): Tool[] {
  return [...offeredBy(server).values()].map((listed) => fromListing(server, listed));
}

/** Stands in for the tool of a request that was raised before a restart, until its server answers again. */
export function standIn(server: Server, { tool: name, schema, approvers, quorum, excludeRequester }: Approval): Tool {
  const description = "Unavailable for now, since its server does not answer.";
  return remote(server, { name, description, jsonSchema: schema, approval: { approvers, quorum, excludeRequester } });
}

/** What the names of a server's tools start with. No two servers share it, and no built-in tool has `__`. */
export function prefixOf({ name }: Server): string {
  const isClear = name.length <= 30 && /^[A-Za-z][A-Za-z\d-]*(_[A-Za-z\d-]+)*$/.test(name);
  return `${isClear ? name : hashed(`mcp-${name}`, 24).replace(/_+/g, "-")}__`;
}

/** It depends on nothing else that is configured or listed, so a waiting request can never come to mean another tool. */
function nameOf(server: Server, { name }: ListedTool): string {
  const prefix = prefixOf(server);
  const room = 64 - prefix.length;
  return prefix + (name.length <= room && /^[A-Za-z\d][\w-]*$/.test(name) ? name : hashed(name, room));
}

function hashed(name: string, length: number): string {
  const hash = createHash("sha256").update(name).digest("hex").slice(0, 8);
  return `${name
    .replace(/[^\w-]+/g, "_")
    .replace(/^_+/, "")
    .slice(0, length - 9)}-${hash}`;
}

function offeredBy(server: Server): Map<string, ListedTool> {
  const { include, exclude = [] } = server.settings;
  const isOffered = ({ name }: ListedTool): boolean => (include?.includes(name) ?? true) && !exclude.includes(name);
  return new Map(server.listed?.filter(isOffered).map((listed) => [nameOf(server, listed), listed]));
}

function fromListing(server: Server, listed: ListedTool): Tool {
  const { approval: rules = {} } = server.settings;
  const byName = new Map(Object.entries(typeof rules === "boolean" ? { "*": rules } : rules));
  const { $schema: _dialect, ...schema } = listed.inputSchema;
  return remote(server, {
    name: nameOf(server, listed),
    description: server.redact(listed.description ?? listed.title ?? listed.name),
    jsonSchema: { properties: {}, ...schema },
    approval: byName.get(listed.name) ?? byName.get("*") ?? listed.annotations?.readOnlyHint !== true,
  });
}

type Terms = Pick<Tool, "name" | "description" | "approval"> & { jsonSchema: JsonSchema };

function remote(server: Server, terms: Terms): Tool {
  const { only, timeout = "2m" } = server.settings;
  const parameters = checkedBy(terms.jsonSchema);
  const made: Tool = tool({
    ...terms,
    parameters,
    only,
    timeout,
    execute: (args, run) => call(server, made, args, run),
  });
  return made;
}

async function call(server: Server, known: Tool, args: Record<string, unknown>, run: ToolContext): Promise<unknown> {
  const connection = await server.connected();
  run.signal.throwIfAborted();
  const listed = offeredBy(server).get(known.name);
  const current = listed && fromListing(server, listed);
  if (!current || fingerprintOf(current) !== fingerprintOf(known) || (current.approval && !known.approval)) {
    throw new RingiError("conflict", "The server has changed or removed this tool, so no call was made.");
  }
  const result = await connection.call(listed, args, run.signal).catch((error: Error) => {
    throw Object.assign(error, { message: server.redact(error.message), stack: undefined });
  });
  return resultOf(result, server.redact);
}

/** Catches a mistake before a card is shown, and in the Edit form. The arguments pass through unchanged. */
function checkedBy(schema: JsonSchema): z.ZodObject {
  let checker: z.ZodType | undefined;
  return z.looseObject({}).check(({ value, issues }) => {
    checker ??= checkerOf(schema);
    const found = checker.safeParse(value, { reportInput: true }).error?.issues ?? [];
    issues.push(...(found as z.core.$ZodRawIssue[]));
  });
}

/** The server has the last word: on formats and patterns, which validators read differently, and on odd schemas. */
function checkerOf(schema: JsonSchema): z.ZodType {
  const isLeftOut = (key: string, value: unknown): boolean =>
    /^(format|pattern)$/.test(key) && typeof value === "string";
  try {
    return z.fromJSONSchema(
      JSON.parse(JSON.stringify(schema, (key, value) => (isLeftOut(key, value) ? undefined : value))),
    );
  } catch {
    return z.unknown();
  }
}
