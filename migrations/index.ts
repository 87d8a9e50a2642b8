import { Extensions1798156800000 } from "./1798156800000-extensions.ts";

export const migrations = [Extensions1798156800000];
