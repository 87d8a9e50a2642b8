// Bundles the sandbox's page into dist/page, with the licences of the packages in it.
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";

const outdir = "dist/page";

const { metafile } = await build({
  entryPoints: ["main.tsx", "index.html", "icon.svg"].map((name) => `src/sandbox/page/${name}`),
  loader: { ".html": "copy", ".svg": "copy" },
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  charset: "utf8",
  legalComments: "none",
  banner: { js: "/*! The licences of the bundled packages are in licenses.txt. */" },
  metafile: true,
  logLevel: "warning",
});

const inputs = Object.keys(metafile.inputs);
const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
await writeFile(join(outdir, "licenses.txt"), (await Promise.all([...packages].sort().map(noticeOf))).join("\n\n"));

async function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
  const files = (await readdir(folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  if (files.length === 0) throw new Error(`${name} has no licence file to ship with the page.`);
  const texts = await Promise.all(files.map((file) => readFile(join(folder, file), "utf8")));
  return [`===== ${name} ${version}, ${license}, by ${author?.name ?? author ?? "its authors"}`, ...texts].join("\n\n");
}
