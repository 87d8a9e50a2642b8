import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const root = fileURLToPath(new URL("..", import.meta.url));
const read = (path: string) => readFileSync(join(root, path), "utf8");
const manual = readdirSync(join(root, "docs"))
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);
const pages = ["README.md", ...manual];

const unindented = (code: string) => code.replace(/^[ \t]+/gm, "").trim();

function anchorsOf(page: string) {
  const headings = [...read(page).matchAll(/^#+ (.+)$/gm)];
  return headings.map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test.each(pages)("the TypeScript in %s is copied from examples, and its links lead somewhere", (page) => {
  const text = read(page);
  for (const [, example, code] of text.matchAll(/(?:<!-- (\S+) -->\s+)?```(?:ts|typescript)\n([\s\S]*?)```/g)) {
    expect(example, `the source of: ${code.slice(0, 60)}`).toMatch(/^examples\//);
    expect(unindented(read(example))).toContain(unindented(code));
  }
  for (const [, path, anchor] of text
    .replace(/```[\s\S]*?```|`[^`\n]*`/g, "")
    .matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]+))?\)/g)) {
    const target = path ? join(dirname(page), path) : page;
    expect(existsSync(join(root, target)), target).toBe(true);
    if (anchor) expect(anchorsOf(target)).toContain(anchor);
  }
});

test("the README lists every page", () => {
  expect(manual.filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
});
