import { defineBot } from "ringi";
import { prepare } from "./ringi.js";

export default defineBot({ agent: prepare({}).construct(), concurrency: 1000 });
