import type { EntitySchemaOptions } from "typeorm";

/** The plain tables, which `Database.repository` serves. */
export const tables: Pick<EntitySchemaOptions<unknown>, "name">[] = [];
