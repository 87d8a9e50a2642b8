// Node takes most of a millisecond to load a module, however small, so the ones that `import "ringi"` needs are joined
// into dist/library.js. Each one's own file then points there, which keeps a single copy of every class and variable.
import { writeFile } from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import { build } from "esbuild";

const entry = "src/index.ts";
const outfile = "dist/library.js";

const builtOf = (source) => join("dist", relative(".", source).replace(/\.ts$/, ".js"));
const specifier = (from, to) => `./${relative(dirname(from), to).replaceAll(sep, "/")}`;
const reexport = (pairs, from) => `export { ${pairs.map((pair) => pair.join(" as ")).join(", ")} } from "${from}";\n`;

/** What loads on first use stays in its own file. */
const lazyImports = {
  name: "lazy-imports",
  setup({ onResolve }) {
    onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) => {
      if (kind !== "dynamic-import") return undefined;
      return { external: true, path: specifier(outfile, builtOf(join(resolveDir, path))) };
    });
  },
};

/** Node's own modules load when first used: `node:crypto` alone takes a tenth of the import's time. */
const builtIns = {
  name: "built-ins",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:/ }, ({ path }) => ({ path, namespace: "built-in" }));
    onLoad({ filter: /./, namespace: "built-in" }, ({ path }) => ({
      // esbuild copies a module's own properties and keeps its prototype, so the proxy has to be the prototype.
      contents: `let loaded;
        const get = (_, name) => (loaded ??= process.getBuiltinModule("${path}"))[name];
        module.exports = Object.create(new Proxy({}, { get }));`,
    }));
  },
};

const options = { bundle: true, packages: "external", format: "esm", platform: "node", logLevel: "warning" };

async function survey(entryPoints) {
  const dryRun = { write: false, metafile: true, splitting: true, outdir: "dist", plugins: [lazyImports] };
  return (await build({ ...options, ...dryRun, entryPoints })).metafile;
}

const { outputs } = await survey(Object.keys((await survey([entry])).inputs));
const modules = Object.values(outputs)
  .filter(({ entryPoint }) => entryPoint)
  .map(({ entryPoint, exports }, index) => ({
    source: entryPoint,
    aliases: exports.map((name) => [name, `${name}$${index}`]),
  }));

// The entry comes first, so that the modules run in their own order.
const contents = [`import "./${entry}";`, ...modules.map(({ source, aliases }) => reexport(aliases, `./${source}`))];
const stdin = { contents: contents.join(""), resolveDir: "." };
await build({ ...options, stdin, outfile, target: "es2023", plugins: [lazyImports, builtIns] });

for (const { source, aliases } of modules) {
  const file = builtOf(source);
  const names = aliases.map((pair) => pair.toReversed());
  await writeFile(file, reexport(names, specifier(file, outfile)));
}
