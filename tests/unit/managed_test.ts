// The administrator's folder is a fixed system path, so these hand the library a temporary one.
import { assertEquals, assertThrows } from "@std/assert";
import { settingsPaths, worktreeSettings } from "../../lib/claude/settings.ts";
import { effectiveSettings } from "../../lib/project/effective.ts";
import { keepDays } from "../../lib/project/layers.ts";
import { readLayer } from "../../lib/project/read_layer.ts";
import { resolveRoots } from "../../lib/project/roots.ts";
import { test, writeFiles } from "../support/harness.ts";

function machineWith(world, user, managed) {
  const locations = { home: world.home, config: world.config, managed: world.path("managed") };
  writeFiles(world.config, { "wthook.json": JSON.stringify(user) });
  writeFiles(locations.managed, { "wthook.json": JSON.stringify(managed) });
  return { locations, user: readLayer(world.config), managed: readLayer(locations.managed) };
}

test("managed beats project beats user, rules included", (world) => {
  const machine = machineWith(world, {
    keepDays: 1,
    spares: 1,
    branch: "u/{name}",
    onCreate: ["u"],
    rules: [{ name: "*", notify: [] }],
  }, { keepDays: 90, notify: ["m"] });
  const project = {
    file: "project",
    values: { spares: 2, notify: ["p"], rules: [{ name: "a", notify: [], onCreate: ["p"] }] },
  };
  assertEquals(effectiveSettings(machine, project, { name: "a" }).settings, {
    branch: "u/{name}",
    spares: 2,
    env: {},
    prepare: [],
    onCreate: ["p"],
    onRemove: [],
    notify: ["m"],
  });
  assertEquals(keepDays(machine), 90);
});

test("a managed list of roots is a ceiling", (world) => {
  const inside = world.path("approved", "me");
  const outside = world.path("elsewhere");
  const rootsWith = (user) =>
    resolveRoots(machineWith(world, user, { allowedRoots: [world.path("approved")] }));
  assertEquals(rootsWith({ root: inside }).allowed, [inside]);
  assertEquals(rootsWith({ root: inside, allowedRoots: [inside, outside] }).allowed, [inside]);
  for (const user of [{}, { root: outside, allowedRoots: [outside] }]) {
    assertThrows(() => rootsWith(user), Error, world.path("managed"));
  }
});

test("Claude Code's managed files come last, and lists add up", (world) => {
  const { locations } = machineWith(world, {}, {});
  const file = (worktree) => JSON.stringify({ worktree });
  writeFiles(world.folder, {
    "project/.claude/settings.local.json": file({ baseRef: "fresh", sparsePaths: ["a"] }),
    "managed/managed-settings.json": file({ baseRef: "fresh", sparsePaths: ["b", "a/"] }),
    "managed/managed-settings.d/10-base.json": file({ baseRef: "head" }),
  });
  const { baseRef, sparsePaths } = worktreeSettings(
    settingsPaths(locations, [world.path("project")]),
  );
  assertEquals([baseRef, sparsePaths], ["head", ["a", "b"]]);
});
