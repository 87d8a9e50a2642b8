// npm runs this after `npm ci`, before `npm pack`, and when the package is installed from a git URL.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

if (existsSync(new URL("../node_modules/typescript", import.meta.url))) {
  // The build's output goes to standard error, as `npm pack --json` has standard output.
  process.exitCode = spawnSync("npm run build", { shell: true, stdio: ["ignore", 2, 2] }).status ?? 1;
} else {
  console.error("ringi: not building, since the development dependencies are not installed.");
}
