/** Slack allows three seconds, of which the network takes some. */
export const acknowledgeMs = 2_500;

/** The result if it comes in time, else `undefined`. The work goes on either way. */
export async function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ms);
  });
  try {
    return await Promise.race([work, late]);
  } finally {
    clearTimeout(timer);
  }
}
