import { setFlagsFromString } from "node:v8";

/**
 * With memory to spare, V8 lets the heap grow to four times what is in use before it collects. A turn's objects live
 * just long enough to be kept until then, so a busy hour would set the size of the process for good.
 */
export function keepHeapTight(): void {
  const isChosen = process.execArgv.some((flag) => /^--heap[-_]growing[-_]percent/.test(flag));
  if (!isChosen) setFlagsFromString("--heap-growing-percent=30");
}
