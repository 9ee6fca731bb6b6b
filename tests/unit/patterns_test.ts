import { assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { Patterns } from "../../lib/files/patterns.ts";
import { attempt } from "../../scripts/shell.ts";
import { test, writeFiles } from "../support/harness.ts";

const FOLDERS = ["a", "B", "a.d", "é"];
const NAMES = ["x", "X.env", ".env", "a b", "#c", "!d"];
const PATHS = [
  "",
  ...FOLDERS.flatMap((top) => [`${top}/`, ...FOLDERS.map((inner) => `${top}/${inner}/`)]),
]
  .flatMap((folder) => NAMES.map((name) => folder + name));

const segment = fc.constantFrom(
  "a",
  "b",
  "A.D",
  "é",
  "x",
  "*",
  "**",
  "*.env",
  ".ENV*",
  "a?b",
  "[a-b]",
  "[!x]*",
  "a*",
  "a\\ b",
  "\\#c",
  "\\!d",
);
const pattern = fc.tuple(
  fc.constantFrom("", "", "", "/", "!", "!/"),
  fc.array(segment, { minLength: 1, maxLength: 3 }),
  fc.constantFrom("", "", "/", " "),
).map(([start, segments, end]) => start + segments.join("/") + end);

test("the matcher agrees with git check-ignore", async (world) => {
  await world.sh(world.folder, "git", "init", "-q", "repository");
  const cwd = world.path("repository");
  writeFiles(cwd, Object.fromEntries(PATHS.map((path) => [path, ""])));
  const check = ["git", "-c", "core.ignoreCase=true", "check-ignore", "-z", "--stdin"];
  await fc.assert(
    fc.asyncProperty(fc.array(pattern, { minLength: 1, maxLength: 4 }), async (lines) => {
      writeFiles(cwd, { ".git/info/exclude": lines.join("\n") });
      const { stdout } = await attempt(check, world.options({ cwd, input: PATHS.join("\0") }));
      const patterns = new Patterns(lines);
      const matched = PATHS.filter((path) => patterns.matches(path));
      assertEquals(matched, stdout.split("\0").filter(Boolean));
      const tops = matched.map((path) => path.split("/")[0]);
      assertEquals(patterns.reachable(tops), tops);
    }),
    { seed: 20, numRuns: 600 },
  );
});

Deno.test("an ignored folder is entered only for a pattern that points into it", () => {
  const enters = (line, folder) => new Patterns([line]).pointsInto(folder);
  for (const line of ["vendor/**/x", "**/vendor/d/x", "VENDOR/d/*", "*/x"]) {
    assertEquals(enters(line, "vendor"), true, line);
  }
  for (const line of [".env*", "**/.env", "apps/web/.env", "other/**", "!vendor/x"]) {
    assertEquals(enters(line, "vendor"), false, line);
  }
  assertEquals([
    enters("vendor/d/x", "vendor/d"),
    enters("vendor/d/x", "vendor/e"),
    enters("*/x", "vendor/d"),
  ], [true, false, false]);
});

Deno.test("composed and decomposed names match each other", () => {
  assertEquals([
    new Patterns(["caf\u00e9"]).matches("cafe\u0301"),
    new Patterns(["cafe\u0301"]).matches("caf\u00e9"),
  ], [true, true]);
});
