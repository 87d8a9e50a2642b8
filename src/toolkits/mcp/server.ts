import { messageOf, RingiError } from "../../agent/errors.ts";
import { redactor } from "../secrets.ts";
import type { Connection, ListedTool } from "./connection.ts";
import { type McpServer, secretsOf } from "./settings.ts";

const freshMs = 60_000;
const firstRetryMs = 1000;

/** A configured server, through all of its restarts. It remembers the tools that it last had. */
export class Server {
  readonly name: string;
  readonly settings: McpServer;
  readonly redact: (text: string) => string;
  /** Nothing until it has first answered. */
  listed: ListedTool[] | undefined;
  /** Why it is down. */
  problem: string | undefined;
  readonly #warn: (message: string) => void;
  readonly #closing = new Set<Promise<void>>();
  #connection: Connection | undefined;
  #checking: Promise<Connection> | undefined;
  #isStale = true;
  #dueAt = 0;
  #failures = 0;
  /** Counts the calls of `close`, so that a start which one has overtaken gives up. */
  #closes = 0;

  constructor(name: string, settings: McpServer, warn: (message: string) => void) {
    this.name = name;
    this.settings = settings;
    this.redact = redactor(secretsOf(settings));
    this.#warn = warn;
  }

  /** Starts the server or renews its list, if that is due. It never rejects. */
  async tend(): Promise<void> {
    if (Date.now() < this.#dueAt) return;
    this.#isStale = true;
    await this.connected().catch(() => {});
  }

  /** A connection that has just shown signs of life. A server that has died or hangs is started again. */
  connected(): Promise<Connection> {
    this.#checking ??= this.#check().finally(() => {
      this.#checking = undefined;
    });
    return this.#checking;
  }

  async close(): Promise<void> {
    this.#closes++;
    this.#drop();
    await this.#checking?.catch(() => {});
    await Promise.all(this.#closing);
    this.#dueAt = 0;
  }

  async #check(): Promise<Connection> {
    const closes = this.#closes;
    try {
      const known = this.#connection;
      const connection = known && (await known.responds()) ? known : await this.#start(closes);
      if (this.#isStale || connection !== known) await this.#list(connection);
      this.problem = undefined;
      this.#failures = 0;
      return connection;
    } catch (error) {
      const problem = this.redact(reasonOf(error)).slice(0, 500);
      if (closes === this.#closes) this.#fail(problem);
      throw new RingiError("provider", `The MCP server ${this.name} is unavailable (${problem}), so no call was made.`);
    }
  }

  async #start(closes: number): Promise<Connection> {
    this.#drop();
    const [{ Connection }] = await Promise.all([import("./connection.ts"), ...this.#closing]);
    if (closes !== this.#closes) throw new Error("it has been closed");
    const connection = new Connection(this.settings, () => {
      this.#isStale = true;
      this.#dueAt = 0;
    });
    this.#connection = connection;
    await connection.open();
    return connection;
  }

  async #list(connection: Connection): Promise<void> {
    // Set first, so that a change which is announced meanwhile is not lost.
    this.#isStale = false;
    this.#dueAt = Date.now() + freshMs;
    const listed = await connection.listTools();
    if (JSON.stringify(listed) !== JSON.stringify(this.listed)) this.listed = listed;
  }

  #fail(problem: string): void {
    const said = this.redact(this.#connection?.lastWords ?? "")
      .trim()
      .slice(-1000);
    if (problem !== this.problem) {
      this.#warn(`The MCP server ${this.name} is unavailable: ${problem}.${said && ` It wrote: ${said}`}`);
    }
    this.problem = problem;
    this.#isStale = true;
    this.#dueAt = Date.now() + Math.min(freshMs, firstRetryMs * 2 ** this.#failures++);
    // A list that could not be renewed is no reason to cut off the calls in progress.
    if (!this.#connection?.isBusy) this.#drop();
  }

  #drop(): void {
    const closing = this.#connection?.close().catch(() => {});
    this.#connection = undefined;
    if (!closing) return;
    this.#closing.add(closing);
    void closing.then(() => this.#closing.delete(closing));
  }
}

function reasonOf(error: unknown): string {
  const { code, status, cause } = Object(error);
  if (code === "ENOENT") return "its command or folder was not found; the program goes in command, the rest in args";
  if (status === 401 || status === 403) return `it answered with status ${status}; check the credentials in headers`;
  return cause instanceof Error ? `${messageOf(error)}: ${cause.message}` : messageOf(error);
}
