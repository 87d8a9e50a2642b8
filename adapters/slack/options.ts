import type { Log } from "../../src/agent/log.ts";

export interface SlackOptions {
  botToken: string;
  /** Selects Socket Mode, even beside a signing secret. */
  appToken?: string;
  /** Selects signed HTTP. */
  signingSecret?: string;
  /** Another Web API endpoint. Files may be downloaded from its host too. */
  apiUrl?: string;
  log: Log;
}
