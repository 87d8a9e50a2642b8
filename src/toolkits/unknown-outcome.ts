import { RingiError } from "../agent/errors.ts";

/** For a call that was sent and never answered. */
export function unknownOutcome(cause: string): RingiError {
  const advice = "Whether the call took effect is unknown. Do not make it again; tell the user to check.";
  return new RingiError("provider", `${cause.replace(/\.?$/, ".")} ${advice}`);
}
