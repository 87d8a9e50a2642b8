/** Slack allows three seconds, of which the network takes some. */
export const acknowledgeMs = 2_000;
