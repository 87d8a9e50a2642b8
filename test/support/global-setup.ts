import { freshDataDirectory } from "./database.ts";

/** Makes the empty database that tests copy, so that the first files to start do not each make one. */
export async function setup() {
  await (await freshDataDirectory()).remove();
}
