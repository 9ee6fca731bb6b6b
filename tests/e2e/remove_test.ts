import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { dirname, join } from "@std/path";
import { deleteTree } from "../../lib/files/delete.ts";
import {
  exists,
  failed,
  posix,
  snapshot,
  succeeded,
  SYSTEMS,
  test,
  writeFiles,
} from "../support/harness.ts";

test.every(
  "a tree without work goes whole, and removing it again is success",
  async (world, project) => {
    const config = project.vcs === "git" && project.read(".git/config");
    const tree = await world.create(project);
    await world.remove(tree, { cwd: tree.path });
    succeeded(await world.tryRemove(tree, {}, { cwd: "/" }));
    await world.assertNothingLeft();
    succeeded(await world.tryRemove(tree));
    if (project.vcs !== "git") return;
    assertEquals(
      await project.run("for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/wthook"),
      "main",
    );
    assertEquals([exists(project.file(".git/worktrees")), project.read(".git/config")], [
      false,
      config,
    ]);
  },
);

posix.except("none")(
  "anything but a recorded tree is refused and untouched",
  async (world, project) => {
    world.settings({ root: world.root });
    const tree = await world.create(project);
    const handMade = await project.colleague(
      join(dirname(tree.path), "by-hand").slice(world.folder.length),
    );
    writeFiles(world.folder, {
      "outside/file": "keep\n",
      "home/.claude/worktrees-2/a/b/file": "keep\n",
    });
    Deno.symlinkSync(world.path("outside"), join(dirname(tree.path), "link"));
    await world.gc();
    const visible = () =>
      Object.entries(snapshot(world.folder)).filter(([path]) => !/\.wthook|\.cache/.test(path));
    const before = visible();
    for (
      const path of [
        ...[
          "/",
          world.home,
          world.root,
          world.state(),
          dirname(tree.path),
          project.path,
          handMade.path,
          tree.file("src"),
        ],
        ...[
          world.path("outside"),
          `${tree.path}/../../../../../outside`,
          join(dirname(tree.path), "link"),
          `${world.root}-2/a/b`,
          "task",
        ],
      ]
    ) failed(await world.tryRemove({ path }), /refusing to remove/);
    await world.gc();
    assertEquals(visible(), before);
  },
);

posix.every(
  "a link in the tree goes, and a link in its place is not followed",
  async (world, project) => {
    writeFiles(world.folder, { "outside/file": "keep\n" });
    world.settings({ keepDays: 0.0001 });
    const tree = await world.create(project);
    const swapped = await world.create(project, "swapped");
    Deno.symlinkSync(world.path("outside"), tree.file("link"));
    await world.remove(tree);
    await world.gc();
    deleteTree(swapped.path);
    Deno.symlinkSync(world.path("outside"), swapped.path);
    failed(await world.tryRemove(swapped), /refusing/);
    await world.age(1);
    await world.assertNothingLeft();
    assertEquals(snapshot(world.path("outside")), { file: "keep\n" });
  },
);

test.except("none")(
  "a checkout that someone made in a deleted tree's place is not wthook's",
  async (world, project) => {
    const tree = await world.create(project);
    await world.gc();
    deleteTree(tree.path);
    const handMade = await project.colleague(tree.path.slice(world.folder.length));
    failed(await world.tryRemove(tree), /not the tree that wthook made/);
    await world.assertNothingLeft();
    assertEquals([handMade.read("README.md"), await handMade.status()], ["readme\n", ""]);
  },
);

test.except("git")(
  "when nobody was asked, a tree with work stays, and SessionEnd says so once",
  async (world, project) => {
    const tree = await world.create(project);
    tree.write({ "README.md": "work\n", "new.txt": "new\n" });
    failed(
      await world.tryRemove(tree, { cwd: tree.file("src") }, { cwd: tree.path }),
      /kept .*2 changed/,
    );
    assertEquals(tree.read("new.txt"), "new\n");

    succeeded(await world.hook("SessionEnd", { session_id: "another" }));
    const told = await world.hook("SessionEnd", {});
    assertEquals([told.code, told.stdout], [1, ""]);
    for (
      const text of [
        tree.path,
        "2 changed",
        "claude --worktree task",
        "wthook apply task",
        "wthook remove task",
      ]
    ) assertStringIncludes(told.stderr, text);
    assertEquals((await world.hook("SessionEnd", {})).stderr, "");

    await world.remove(tree, { cwd: project.path });
    assertEquals(await world.states(), ["task trashed"]);
  },
);

test.every("restore brings back the same files, status and history", async (world, project) => {
  const tree = await world.create(project);
  if (tree.hasLocalCommits) await tree.commit({ "committed.txt": "c\n" });
  tree.write({ "staged.txt": "staged\n" });
  await tree.addAll();
  await tree.move("docs/guide.txt", "docs/moved.txt");
  tree.write({ "staged.txt": "edited again\n", "new.txt": "new\n", "build/out": "out\n" });
  const state = async (
    checkout,
  ) => [
    snapshot(checkout.path),
    await checkout.status(),
    await checkout.revision(),
    SYSTEMS.includes(project.vcs) &&
    await checkout.run("diff", ...project.vcs === "hg" ? ["--git"] : []),
  ];
  const before = await state(tree);

  succeeded(await world.cli(project, "remove", "task"));
  await world.gc();
  const [entry] = await world.list();
  assertEquals([
    entry.state,
    entry.hasWork,
    Math.round((Date.parse(entry.expiresAt) - Date.now()) / 864e5),
  ], ["trashed", true, 30]);
  assertEquals((await world.restore(project)).path, tree.path);
  assertEquals(await state(tree), before);
  if (project.vcs === "git") {
    assertEquals(await tree.run("branch", "--show-current"), "worktree-task");
  }

  await world.remove(tree);
  if (project.vcs === "git") await project.run("worktree", "prune");
  if (project.vcs === "git") await project.run("gc", "-q", "--prune=now");
  const second = await world.create(project);
  second.write({ "second.txt": "2\n" });
  const result = await world.cli(project, "restore", "task");
  assertMatch(result.stderr, /in use, so it is back as task-2/);
  assertEquals(await state(project.at(succeeded(result).trim())), before);
  assertEquals([second.read("second.txt"), await world.workOf()], ["2\n", "1 changed"]);
  failed(await world.cli(project, "restore", "task"), /no worktree named "task" in the trash/);
});

test.every("restore takes the newest entry of a name", async (world, project) => {
  for (const content of ["older", "newer"]) {
    const tree = await world.create(project);
    tree.write({ "note.txt": content });
    await world.remove(tree);
  }
  assertEquals((await world.restore(project)).read("note.txt"), "newer");
  assertEquals((await world.restore(project)).read("note.txt"), "older");
});

posix.every("long paths, read-only files and open files are deleted", async (world, project) => {
  world.settings({ keepDays: 0.0001 });
  const tree = await world.create(project);
  tree.write({ [`build/${"long-name/".repeat(32)}file`]: "", "build/locked/file": "" });
  Deno.chmodSync(tree.file("build/locked/file"), 0o400);
  Deno.chmodSync(tree.file("build/locked"), 0o500);
  using _open = Deno.openSync(tree.file("README.md"));
  await world.remove(tree);
  await world.age(1);
  await world.assertNothingLeft();
});

test.git("the command takes a name or a path, and suggests a near name", async (world, project) => {
  const one = await world.create(project, "feat/one");
  const two = await world.create(project, "two");
  failed(await world.cli(project, "remove", "feat/on"), /did you mean feat\/one/);
  succeeded(await world.cli(project, "remove", "feat/one"));
  succeeded(await world.wthook(["remove", "./two"], { cwd: dirname(two.path) }));
  assert(!exists(one.path) && !exists(two.path));
});
