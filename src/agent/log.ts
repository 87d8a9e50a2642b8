type Write = (fields: Record<string, unknown>, message: string) => void;

/** A structured logger; pino fits. An error goes in the field `err`. */
export interface Log {
  debug: Write;
  info: Write;
  warn: Write;
  error: Write;
}

const ignore: Write = () => {};

export const silentLog: Log = { debug: ignore, info: ignore, warn: ignore, error: ignore };

const print: Write = (fields, message) => void process.stderr.write(`${message} ${JSON.stringify(fields, null, 2)}\n`);

export const consoleLog: Log = { debug: print, info: print, warn: print, error: print };
