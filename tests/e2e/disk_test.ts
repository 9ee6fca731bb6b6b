import { assert, assertEquals, assertMatch } from "@std/assert";
import { dirname, join } from "@std/path";
import { attempt } from "../../scripts/shell.ts";
import { mount } from "../support/disks.ts";
import { eventually, failed, linux, MANY_FILES, snapshot, succeeded } from "../support/harness.ts";

linux.every(
  "a root on another filesystem works, and a full or read-only one loses nothing",
  async (world, project) => {
    const { folder, run } = await mount(world, "-t", "tmpfs", "-o", "size=12m", "tmpfs");
    world.settings({ root: world.path("disk", "root") });
    const worked = await world.create(project, "worked");
    const idle = await world.create(project, "idle");
    assertEquals(snapshot(idle.path), snapshot(project.path));
    worked.write({ "work.txt": "work\n" });
    assertMatch((await world.cli(project, "doctor")).stdout, /warn +root .*another filesystem/);
    await world.gc();

    await run("mount", "-o", "remount,ro", folder);
    failed(
      await world.tryCreate(project, "other"),
      /Read-only file system[^]*hint: make it writable/,
    );
    failed(await world.tryRemove(worked), /Read-only file system/);
    await run("mount", "-o", "remount,rw", folder);

    await attempt(["dd", "if=/dev/zero", `of=${join(folder, "filler")}`, "bs=4k"]);
    failed(await world.tryCreate(project, "other"), /hint: free some disk space/);
    await world.remove(worked);
    await world.remove(idle);
    await world.gc();
    assertEquals(await world.states(), ["worked trashed"]);
    assertEquals((await world.restore(project, "worked")).read("work.txt"), "work\n");
    if (project.vcs === "git") assertEquals(await project.run("branch", "--list", "*other"), "");
  },
  { files: MANY_FILES },
);

linux.each("files are shared copy-on-write where the filesystem can", async (world, origin) => {
  const image = world.path("xfs.img");
  await world.sh(world.folder, "truncate", "-s", "320M", image);
  await world.sh(world.folder, "/sbin/mkfs.xfs", "-q", image);
  await mount(world, "-o", "loop", image);
  world.settings({ root: world.path("disk", "root") });
  const project = await origin.colleague("disk/project");
  project.write({ ".worktreeinclude": "build\n", "build/big": "x".repeat(1 << 20) });
  const tree = await world.create(project);
  for (const path of ["build/big", ...project.vcs === "git" ? [] : ["bulk/0/file0.txt"]]) {
    const extents = await world.sh(
      dirname(tree.path),
      "/usr/sbin/xfs_io",
      "-r",
      "-c",
      "fiemap -v",
      tree.file(path),
    );
    assert(parseInt(/(0x\w+)$/.exec(extents)[1]) & 0x2000, `${path} is not shared: ${extents}`);
    tree.write({ [path]: "changed" });
    assert(project.read(path) !== "changed");
  }
  succeeded(await world.tryRemove(tree));
}, { files: MANY_FILES });

linux("a background process that waits for gc has nothing open for writing", async (world) => {
  const { folder, run } = await mount(world, "-t", "tmpfs", "tmpfs");
  world.settings({ root: world.path("disk", "root") });
  succeeded(await world.hook("SessionEnd", {}));
  await world.gc();
  const path = join(folder, "root/.wthook/locks/background");
  const held = Deno.openSync(path);
  world.onClose(() => held.close());
  await held.lock(true);
  try {
    succeeded(await world.hook("SessionEnd", {}));
    const waiter = new RegExp(`-> FLOCK .*:${held.statSync().ino} `);
    await eventually(() => waiter.test(Deno.readTextFileSync("/proc/locks")), "the background");
    for (const mode of ["ro", "rw"]) await run("mount", "-o", `remount,${mode}`, folder);
  } finally {
    await held.unlock();
  }
});
