import type { IncomingHttpHeaders } from "node:http";

/** Any port will do, so that a tunnel may use another. */
const loopbackHost = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;

/**
 * Why a request may not be served, if there is a reason. The sandbox has no login, so no other site may reach it
 * through the user's browser: by a name that it points at 127.0.0.1, or by a request from its own page.
 */
export function findIntrusion(headers: IncomingHttpHeaders): string | undefined {
  const { host = "", origin, "sec-fetch-site": site = "none", "sec-fetch-dest": destination } = headers;
  if (!loopbackHost.test(host))
    return "The sandbox answers only as 127.0.0.1 or localhost. Open the URL that it printed.";
  const isForeign = origin !== undefined && origin !== `http://${host}`;
  // Following a link from another site is harmless; embedding is not.
  const isEmbedded = site !== "none" && site !== "same-origin" && destination !== "document";
  return isForeign || isEmbedded ? "The sandbox takes no requests from other sites." : undefined;
}
