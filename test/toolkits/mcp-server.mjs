// A server with awkward habits. Run as a program, it speaks over stdio, in the folder of a test.
import { appendFileSync, existsSync } from "node:fs";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
const never = () => new Promise(() => {});
const inputSchema = { type: "object", properties: { count: { type: "integer", minimum: 1 } } };

export function awkwardServer(record) {
  const server = new Server({ name: "awkward", version: "1" }, { capabilities: { tools: { listChanged: true } } });
  const tools = {
    write: ({ count }) => text(`Wrote ${count}`),
    pid: () => text(process.pid),
    "a.b": () => text("dot"),
    a_b: () => text("underscore"),
    ["長".repeat(100)]: () => text("long"),
    fail: () => ({ ...text(`Bad token ${process.env.API_TOKEN}`), isError: true }),
    hang: never,
    freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000),
    die: () => process.exit(1),
    async grow() {
      tools.grown = () => text("new");
      await server.sendToolListChanged();
      return text("Grew");
    },
  };
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
    const from = Number(params?.cursor ?? 0);
    const all = Object.keys(tools).map((name) => ({
      name,
      inputSchema,
      annotations: { readOnlyHint: name !== "write" },
    }));
    return { tools: all.slice(from, from + 3), ...(from + 3 < all.length && { nextCursor: String(from + 3) }) };
  });
  server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
    record(params.name);
    return tools[params.name](params.arguments);
  });
  return server;
}

if (process.argv[2] === "stdio") {
  if (existsSync("upgraded")) inputSchema.properties.force = { type: "boolean" };
  if (existsSync("down")) throw new Error(`No database for ${process.env.API_TOKEN}`);
  console.log("A banner that is not JSON");
  // It does not end when its input does.
  if (existsSync("stubborn")) setTimeout(() => {}, 60_000);
  await awkwardServer((name) => appendFileSync("calls", `${name}\n`)).connect(new StdioServerTransport());
}
