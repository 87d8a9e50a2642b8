export const redirectStatuses: ReadonlySet<number> = new Set([301, 302, 303, 307, 308]);

/** Whether the request after a redirect is a GET with no body, by the Fetch standard. */
export function becomesGet(status: number, method: string | undefined): boolean {
  return status === 303 ? method !== "HEAD" : status < 303 && method === "POST";
}
