import { Api } from "./api.ts";
import { Directory } from "./directory.ts";
import type { Installation } from "./installation.ts";
import type { SlackOptions } from "./options.ts";
import { Outbox } from "./outbox.ts";
import { PrivateAnswers } from "./private-answers.ts";

/** The adapter's parts, which exist once Slack has said whose the token is. */
export interface Services {
  api: Api;
  installation: Installation;
  directory: Directory;
  outbox: Outbox;
  answers: PrivateAnswers;
}

export function createServices(options: SlackOptions, installation: Installation): Services {
  const api = new Api(options);
  const directory = new Directory(api);
  const outbox = new Outbox(api);
  return { api, installation, directory, outbox, answers: new PrivateAnswers(api, outbox, directory) };
}
