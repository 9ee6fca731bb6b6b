// apply at the limits of the machine: long names, full disks, large files, closed folders and kills.
import { assert, assertEquals, assertMatch } from "@std/assert";
import { join } from "@std/path";
import { deleteTree } from "../../lib/files/delete.ts";
import { attempt } from "../../scripts/shell.ts";
import { AS_ROOT, mount } from "../support/disks.ts";
import {
  editLine,
  failed,
  linux,
  posix,
  snapshot,
  stateOf,
  succeeded,
  test,
  UNPRIVILEGED,
  writeScript,
  WTHOOK,
} from "../support/harness.ts";

const apply = (world, project) => world.cli(project, "apply", "task");

posix.every("a name of the greatest length is added and changed", async (world, project) => {
  const tree = await world.create(project);
  for (const text of ["one\n", "two\n"]) {
    tree.write({ ["n".repeat(249)]: text, ["語".repeat(85)]: text });
    succeeded(await apply(world, project));
    assertEquals(snapshot(project.path), snapshot(tree.path));
  }
});

linux.except("none")(
  "however little room the checkout's disk has, all arrives or nothing",
  async (world, source) => {
    const { folder } = await mount(world, "-t", "tmpfs", "-o", "size=4m", "tmpfs");
    const project = await source.colleague("disk/project");
    const tree = await world.create(project);
    await tree.move("README.md", "moved.md");
    await tree.delete("big.txt");
    editLine(tree, 2, "tree");
    tree.write({ "new/file.txt": "new\n".repeat(4000) });
    project.write({ "README.md": "pending\n" });
    const before = await stateOf(project);

    const filler = join(folder, "filler");
    await attempt(["dd", "if=/dev/zero", `of=${filler}`, "bs=4k"]);
    let failures = 0;
    for (let result; (result = await apply(world, project)).code !== 0; failures++) {
      failed(result, /space|full|write/i);
      // The system's own status needs room too.
      const { size } = Deno.statSync(filler);
      deleteTree(filler);
      assertEquals(await stateOf(project), before);
      Deno.writeFileSync(filler, new Uint8Array(size - 32768 * (1 + failures)));
    }
    assert(failures > 1);
    assertEquals(snapshot(project.path), { ...snapshot(tree.path), "moved.md": "pending\n" });
  },
  { files: { "big.txt": "big\n".repeat(20_000) } },
);

test.svn(
  "a file too large to compare by lines is known again by its content",
  async (world, project) => {
    const tree = await world.create(project);
    tree.write({ "huge.bin": "" });
    Deno.truncateSync(tree.file("huge.bin"), 257 * 1024 * 1024);
    assertEquals(succeeded(await apply(world, project)), "A huge.bin\n");
    assertEquals([succeeded(await apply(world, project)), await world.workOf()], [
      "",
      "1 changed (applied)",
    ]);
  },
);

linux.svn("a disk that fills up half way is no bar to the undo", async (world, source) => {
  const { folder } = await mount(world, "-t", "tmpfs", "-o", "size=8m", "tmpfs");
  const project = await source.colleague("disk/project");
  const tree = await world.create(project);
  await tree.delete("big.txt");
  tree.write({ "new.txt": "", "README.md": "tree\n" });
  const before = await stateOf(project);
  const fill = `cat /dev/zero >${join(folder, "filler")}; exit 1`;
  writeScript(world.path("wrapper"), `if [ "$2" = add ]; then ${fill}; fi; exec svn "$@"`);
  world.settings({ programs: { svn: world.path("wrapper") } });
  failed(await apply(world, project), /svn add failed/);
  assertEquals(await stateOf(project), before);
}, { files: { "big.txt": "big\n".repeat(250_000) } });

linux.every("a folder that cannot be read stops neither apply nor gc", async (world, project) => {
  const run = (...args) =>
    attempt([...UNPRIVILEGED, ...WTHOOK, ...args], world.options({ cwd: project.path }));
  for (const name of ["own", "foreign"]) {
    const tree = await world.create(project, name);
    tree.write({ "build/volume/data": "", [`${name}.txt`]: "new\n" });
    Deno.chmodSync(tree.file("build/volume"), 0);
    if (name === "foreign") {
      await world.sh("/", ...AS_ROOT, "chown", "-R", "65534", tree.file("build/volume"));
    }
    await world.gc();
    assertMatch(succeeded(await run("diff", name)), /\+new/);
    assertEquals(succeeded(await run("apply", name)), `A ${name}.txt\n`);
    assertMatch(succeeded(await run("gc")), /trashed .*has been applied/);
  }
  world.backdate(31);
  assertMatch(
    succeeded(await run("gc")),
    /freed .*own .*\nkept .*foreign +another user owns files in it/,
  );
  succeeded(await run("gc"));
  await world.sh("/", ...AS_ROOT, "chown", "-R", String(Deno.uid()), world.state("trash"));
  await world.assertNothingLeft();
});

/** Kills wthook once svn has carried out that command. */
async function applyKilledAfter(world, project, command) {
  await world.gc();
  const isHit = `[ "$PWD" = ${project.path} ] && [ "$2" = ${command} ]`;
  writeScript(world.path("wrapper"), `svn "$@"; code=$?; ${isHit} && kill -9 $PPID; exit $code`);
  world.settings({ programs: { svn: world.path("wrapper") } });
  assertEquals((await apply(world, project)).code, 137);
  world.settings({});
  assertMatch((await world.cli(project, "apply", "idle")).stderr, /cut short, and has been undone/);
}

posix.svn("a kill while a deletion is taken back leaves the deletion", async (world, project) => {
  const tree = await world.create(project);
  await world.create(project, "idle");
  await tree.run("rm", "docs", "README.md");
  succeeded(await apply(world, project));
  const before = await stateOf(project);
  await tree.revert();
  tree.write({ "README.md": "back\n" });
  await applyKilledAfter(world, project, "revert");
  assertEquals(await stateOf(project), before);
  succeeded(await apply(world, project));
  assertEquals(await project.status(), "M       README.md");
});

for (const command of ["copy", "move", "delete", "propset"]) {
  posix.svn(
    `a kill after svn ${command} is undone, with the user's edits and properties`,
    async (world, project) => {
      const tree = await world.create(project);
      await world.create(project, "idle");
      await tree.run("copy", "docs", "copied");
      await tree.run("move", "src", "moved");
      await tree.run("propset", "tree", "x", "moved/main.txt");
      deleteTree(tree.file("README.md"));
      editLine(project, 2, "user");
      project.write({ "docs/guide.txt": "user\n" });
      await project.run("propset", "mine", "x", "src/main.txt");
      const before = await stateOf(project);
      await applyKilledAfter(world, project, command);
      assertEquals(await stateOf(project), before);
    },
  );
}
