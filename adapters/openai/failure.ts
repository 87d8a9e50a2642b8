import { type ErrorCode, RingiError } from "../../src/agent/errors.ts";
import type { Endpoint } from "./endpoint.ts";

/** What went wrong, in the provider's words. Stays inside the adapter, since those words may echo the key. */
export class Failure extends Error {
  readonly code: ErrorCode;
  /** Set when another attempt may succeed: the wait that the provider asked for, or 0. */
  readonly retryAfterMs: number | undefined;

  constructor(code: ErrorCode, message: string, retryAfterMs?: number) {
    super(message);
    this.code = code;
    this.retryAfterMs = retryAfterMs;
  }
}

interface WireError {
  message?: unknown;
  type?: unknown;
  code?: unknown;
  status_code?: unknown;
  error?: unknown;
}

const MAX_DETAIL = 600;

// Tried in order against "status type code message": providers agree on neither statuses nor codes.
const signs: [RegExp, ErrorCode][] = [
  [/^402|insufficient_quota|credit.balance|(spend|usage)_limit_exceeded/i, "quota"],
  [/^429|rate_limit|slow_down/i, "rate_limit"],
  [/^40[13]|invalid_api_key|api key not valid|valid api key/i, "authentication"],
  [/^413|context.(length|window|size)|prompt is too long|token count.*exceeds|too many tokens/i, "context_overflow"],
  [/^(408|504)/, "timeout"],
  [/^404|model_not_found/, "invalid_config"],
  [/^(409|5\d\d)|tool_use_failed/, "provider"],
  [/^4\d\d|invalid_request|invalid_prompt/, "invalid_input"],
];
const passing: ErrorCode[] = ["rate_limit", "timeout", "provider"];

/** Reads an error body, or an error event in a stream, which has no status of its own. */
export function refusal(body: unknown, httpStatus?: number, headers?: Headers): Failure {
  const error = unwrap(body);
  const status = httpStatus ?? [error.status_code, error.code].find((value) => typeof value === "number");
  const message = typeof error.message === "string" ? error.message : (JSON.stringify(body) ?? "no reason given");
  const evidence = `${status} ${error.type} ${error.code} ${message}`;
  const code = signs.find(([sign]) => sign.test(evidence))?.[1] ?? "provider";
  const retry = passing.includes(code) && headers?.get("x-should-retry") !== "false";
  return new Failure(code, status ? `${message} (${status})` : message, retry ? retryAfter(headers) : undefined);
}

export function endedEarly(): Failure {
  return new Failure("provider", "the stream ended before the reply was complete", 0);
}

export function explain(failure: Failure, endpoint: Endpoint, key: string | undefined): RingiError {
  const secrets = [key, ...Object.values(endpoint.options.headers ?? {}).map((value) => value.replace(/^\w+ /, ""))];
  // A very short key is a placeholder, and masking it would shred the sentence.
  const detail = secrets
    .reduce<string>(
      (text, secret) => (secret && secret.length > 5 ? text.replaceAll(secret, "[key]") : text),
      failure.message,
    )
    .replace(/\bsk-[\w*-]{4,}/g, "[key]")
    .slice(0, MAX_DETAIL)
    .replace(/[.\s]+$/, "");
  const who = `${endpoint.preset.provider} at ${endpoint.host}`;
  return new RingiError(failure.code, `Request to ${who} failed: ${detail}. ${remedy(failure, endpoint)}`);
}

function remedy({ code, message, retryAfterMs }: Failure, { preset }: Endpoint): string {
  const remedies: Partial<Record<ErrorCode, string>> = {
    authentication: `Check ${preset.keyVariable} or the apiKey option.`,
    quota: "Add credit or raise the account's spending limit.",
    rate_limit: `Try again ${retryAfterMs ? `in ${Math.ceil(retryAfterMs / 1000)} s` : "later"}, or add a fallback model.`,
    context_overflow: "Shorten the input or the history, or use a model with a larger context.",
    timeout: "Try again, or raise timeoutMs.",
    invalid_config: "Check the model's name and the base URL.",
    invalid_input: message.includes("reasoning_effort")
      ? 'Change the reasoning effort, or set protocol: "responses".'
      : "Check the input and the model's settings.",
  };
  return remedies[code] ?? "Check that the provider is up and the base URL is right, or add a fallback model.";
}

/** Gemini wraps its errors in an array, and some servers send a bare string. */
function unwrap(body: unknown): WireError {
  if (Array.isArray(body)) return unwrap(body[0]);
  if (typeof body !== "object" || body === null) return { message: body };
  const error: WireError = body;
  return error.error ? unwrap(error.error) : error;
}

function retryAfter(headers: Headers | undefined): number {
  const text = headers?.get("retry-after") ?? "";
  const wait = Number(headers?.get("retry-after-ms")) || Number(text) * 1000 || Date.parse(text) - Date.now();
  return Math.max(wait || 0, 0);
}
