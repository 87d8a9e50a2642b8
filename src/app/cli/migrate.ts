import { print } from "./output.ts";
import { withStore } from "./stored.ts";

export async function migrate(): Promise<void> {
  const applied = await withStore({}, (store) => store.database.open());
  await print(applied.length > 0 ? `Applied ${applied.join(", ")}.` : "The database is up to date.");
}
