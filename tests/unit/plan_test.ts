// The plan of an apply, on three plain folders: the base, the tree and the checkout.
import { assertEquals } from "@std/assert";
import { planApply } from "../../lib/apply/plan/plan.ts";
import { foldersOf } from "../../lib/files/paths.ts";
import { textOf } from "../../lib/files/read.ts";
import { absent, versionAt } from "../../lib/files/version.ts";
import { Merger } from "../../lib/merge/versions.ts";
import { joinRenames } from "../../lib/work/renames.ts";
import { test, writeFiles } from "../support/harness.ts";

async function planFor(world, { base, tree, checkout }, renames = []) {
  const paths = Object.keys({ ...base, ...tree }).sort();
  for (const [name, files] of Object.entries({ base, tree, checkout })) {
    Deno.mkdirSync(world.path(name));
    writeFiles(world.path(name), files);
  }
  const changes = new Map();
  for (const path of paths.filter((path) => base[path] !== tree[path])) {
    changes.set(path, {
      path,
      base: await versionAt(world.path("base"), path),
      work: await versionAt(world.path("tree"), path),
    });
  }
  joinRenames(changes, renames);
  const folder = world.path("checkout");
  const own = Object.keys(checkout);
  const plan = await planApply({
    root: world.path("tree"),
    changes: [...changes.values()],
    copies: [],
  }, {
    folder,
    versioned: new Set([...own, ...foldersOf(own)]),
    pending: new Set(),
    sent: new Map(),
    read: versionAt,
    versionOf: (path) => versionAt(folder, path),
    position: () => Promise.resolve(""),
    ignoredBelow: () => Promise.resolve([]),
    mergerFor: () => new Merger(() => Deno.makeTempDirSync({ dir: world.folder })),
  });
  const { added, removed, renames: moved } = plan.schedule;
  const contentOf = ({ kind, source }) => kind === "file" ? textOf(source) : kind;
  const outcome = {
    writes: Object.fromEntries(plan.steps.map(({ path, after }) => [path, contentOf(after)])),
    schedule: [
      ...added.map((path) => `+${path}`),
      ...removed.map((path) => `-${path}`),
      ...moved.map(({ from, to }) => `${from}>${to}`),
    ],
    conflicts: plan.conflicts.map(({ path }) => path),
  };
  return outcome;
}

const CASES = {
  "a new file brings its folder": [
    { base: {}, tree: { "d/a": "1" }, checkout: {} },
    { writes: { "d": "folder", "d/a": "1" }, schedule: ["+d", "+d/a"] },
  ],
  "a folder goes with its last file": [
    { base: { "d/a": "1" }, tree: {}, checkout: { "d/a": "1" } },
    { writes: { "d": "absent", "d/a": "absent" }, schedule: ["-d", "-d/a"] },
  ],
  "a folder stays for a file of the user's": [
    { base: { "d/a": "1" }, tree: {}, checkout: { "d/a": "1", "d/b": "2" } },
    { writes: { "d/a": "absent" }, schedule: ["-d/a"] },
  ],
  "a file of the user's is in the way of a folder": [
    { base: {}, tree: { "d/a": "1" }, checkout: { "d": "mine" } },
    { conflicts: ["d/a"] },
  ],
  "a deletion meets an edit": [
    { base: { a: "1" }, tree: {}, checkout: { a: "2" } },
    { conflicts: ["a"] },
  ],
  "the same change on both sides is nothing to do": [
    { base: { a: "1" }, tree: { a: "2" }, checkout: { a: "2" } },
    {},
  ],
  "a rename takes the user's edit along": [
    { base: { a: "1" }, tree: { b: "1" }, checkout: { a: "2" } },
    { writes: { a: "absent", b: "2" }, schedule: ["a>b"] },
    [{ from: "a", to: "b" }],
  ],
  "a rename onto a name that the user has taken": [
    { base: { a: "1" }, tree: { b: "1" }, checkout: { a: "1", b: "mine" } },
    { conflicts: ["b"] },
    [{ from: "a", to: "b" }],
  ],
};

for (const [name, [folders, expected, renames]] of Object.entries(CASES)) {
  test(`plan: ${name}`, async (world) => {
    assertEquals(await planFor(world, folders, renames), {
      writes: {},
      schedule: [],
      conflicts: [],
      ...expected,
    });
  });
}

Deno.test("a file that is absent on both sides is no rename of itself", () => {
  const nothing = absent({ source: "" });
  const changes = new Map([["a", { path: "a", base: nothing, work: nothing }]]);
  joinRenames(changes, []);
  assertEquals(changes.get("a").from, undefined);
});
