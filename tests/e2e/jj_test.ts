import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { editLine, exists, failed, pathIn, snapshot, succeeded, test } from "../support/harness.ts";

const log = (checkout, revset, template = "commit_id") =>
  checkout.run("log", "--no-graph", "-r", revset, "-T", `${template} ++ "\\n"`);

test.jj(
  "a tree is a workspace on trunk(), or on any revset, and leaves nothing behind",
  async (world, project) => {
    const trunk = await project.revision();
    await project.commit({ "README.md": "local\n" }, "Local");
    project.write({ "pending.txt": "" });
    const before = await log(project, "all()");
    const tree = await world.create(project);
    assertEquals([await tree.revision(), exists(tree.file(".git"))], [trunk, false]);
    assertMatch(await project.run("workspace", "list"), /^task-\w+: /m);
    const given = project.at(
      pathIn(await world.cli(tree, "create", "given", "--base", "subject(Local)")),
    );
    assertEquals(given.read("README.md"), "local\n");
    failed(await world.cli(project, "create", "many", "--base", "all()"), /several revisions/);
    for (const one of [tree, given]) await world.remove(one);
    await world.assertNothingLeft();
    assertEquals(await log(project, "all()"), before);
  },
);

test.jj(
  "a repository with no git beside it, and a user's second workspace, are projects",
  async (world, colocated) => {
    await world.sh(world.folder, "jj", "git", "init", "--no-colocate", "plain");
    const project = colocated.at(world.path("plain"));
    await project.commit({ "a.txt": "a\n" });
    await project.run("workspace", "add", "../second");
    const second = project.at(world.path("second"));
    (await world.create(second)).write({ "a.txt": "agent\n" });
    succeeded(await world.cli(second, "apply", "task"));
    assertEquals([await second.status(), await project.status()], ["M a.txt", ""]);
  },
);

test.jj(
  "a secret is never snapshotted, whatever commit the agent goes to",
  async (world, project) => {
    project.write({ ".worktreeinclude": ".env\n", ".env": "secret\n" });
    const tree = await world.create(project);
    Deno.removeSync(tree.file(".gitignore"));
    await tree.commit();
    await tree.run("new", "root()");
    await tree.status();
    assertEquals([tree.read(".env"), await log(project, 'files(".env")')], ["secret\n", ""]);
  },
);

test.jj(
  "a stale tree is read as it is, and no edit is lost when jj brings it up to date",
  async (world, project) => {
    await project.commit({ "base.txt": "one\n" });
    world.claudeSettings({ baseRef: "head" });
    const idle = await world.create(project, "idle");
    const busy = await world.create(project, "busy");
    project.write({ "base.txt": "two\n" });
    await project.run("squash");
    editLine(busy, 5, "agent");
    busy.write({ "new.txt": "" });
    assertEquals([await world.workOf("idle"), idle.read("base.txt"), await world.workOf("busy")], [
      "none",
      "one\n",
      "2 changed",
    ]);
    assertEquals(
      succeeded(await world.cli(project, "apply", "busy", "--dry-run")),
      "A new.txt\nM src/main.txt\n",
    );
    failed(await world.cli(project, "update", "busy"), /is stale\n.*update-stale/);
    succeeded(await world.cli(project, "update", "idle"));
    assertEquals(idle.read("base.txt"), "two\n");

    await busy.run("workspace", "update-stale");
    assertEquals(await world.workOf("busy"), "1 commit");
    failed(await world.cli(project, "apply", "busy"), /commits that are not checked out/);
  },
);

test.jj("a stale checkout still gives a tree, and stays as it is", async (world, project) => {
  const clean = snapshot(project.path);
  const other = await world.create(project, "other");
  other.write({ "pushed-in.txt": "" });
  await other.run("squash", "--into", "default@");
  assertEquals([snapshot((await world.create(project)).path), snapshot(project.path)], [
    clean,
    clean,
  ]);
});

test.jj(
  "commits are work until the user builds on them, and outlive the trash",
  async (world, project) => {
    const taken = await world.create(project, "taken");
    const kept = await world.create(project, "kept");
    await taken.commit({ "taken.txt": "" }, "Taken");
    await kept.commit({ "kept.txt": "" }, "Kept");
    await kept.run("bookmark", "create", "mine", "-r@-");
    await project.run("new", "subject(Taken)");
    assertEquals([await world.workOf("taken"), await world.workOf("kept")], ["none", "1 commit"]);
    assertMatch(succeeded(await world.cli(project, "diff", "kept")), /kept.txt/);
    await world.remove(kept);
    await world.age(31);
    await world.gc();
    assertEquals(await log(project, "files(kept.txt)", "description.first_line()"), "Kept");
  },
);

test.jj("spares come only when they are asked for", async (world, project) => {
  world.settings({ spares: undefined });
  assertMatch(succeeded(await world.cli(project, "warm")), /no spares/);
  assertNotMatch(await project.run("workspace", "list"), /spare/);
});

test.jj(
  '"vcs": "git" makes git worktrees, which still apply once it is gone',
  async (world, project) => {
    project.write({ ".git/info/exclude": ".claude\n", ".claude/wthook.json": '{"vcs": "git"}' });
    const tree = await world.create(project);
    assert(exists(tree.file(".git")) && !exists(tree.file(".jj")));
    Deno.removeSync(project.file(".claude/wthook.json"));
    tree.write({ "README.md": "agent\n" });
    succeeded(await world.cli(project, "apply", "task"));
    assertEquals(await project.status(), "M README.md");
  },
);

test.jj(
  "update leaves alone the commits that the user has built on, whatever jj is set to print",
  async (world, project) => {
    await project.run("config", "set", "--repo", "ui.quiet", "true");
    const tree = await world.create(project);
    await tree.commit({ "work.txt": "" }, "Work");
    await project.publish({ "one.txt": "" });
    succeeded(await world.cli(project, "update", "task"));
    await project.publish({ "two.txt": "" });
    await project.run("new", "subject(Work)");
    failed(await world.cli(project, "update", "task"), /rests on the worktree's commit/);
    assertEquals([await log(project, "subject(Work)", '"x"'), exists(tree.file("work.txt"))], [
      "x",
      true,
    ]);
  },
);

test.jj(
  "a secret that the user's own jj has tracked is included, and not brought as a change",
  async (world, project) => {
    project.write({ ".worktreeinclude": "key.pem\n", "key.pem": "secret\n" });
    const tree = project.at(pathIn(await world.cli(project, "create", "task", "--with-changes")));
    assertEquals([tree.read("key.pem"), await tree.status()], ["secret\n", "A .worktreeinclude"]);
  },
);

test.jj(
  "a file outside the user's sparse patterns is refused with the fix",
  async (world, project) => {
    (await world.create(project)).write({ "docs/new.txt": "" });
    await project.run("sparse", "set", "--clear", "--add", "src");
    failed(await world.cli(project, "apply", "task"), /jj sparse set/);
  },
);

test.jj("a burst from spares leaves the operation log in one line", async (world, project) => {
  world.settings({ spares: 4 });
  succeeded(await world.cli(project, "warm"));
  await project.publish({ "newer.txt": "" });
  await Promise.all(["a", "b", "c", "d", "e"].map((name) => world.create(project, name)));
  await world.gc();
  assertNotMatch(await project.run("op", "log"), /reconcile divergent/);
});

test.jj(
  "commits that the agent has moved away from are work, and only its own",
  async (world, project) => {
    const tree = await world.create(project);
    const other = await world.create(project, "other");
    await other.run("new");
    await tree.commit({ "one.txt": "" }, "One");
    await tree.run("new", "@--");
    assertEquals([await world.workOf(), await world.workOf("other")], ["1 commit", "none"]);
    failed(await world.cli(project, "apply", "task"), /commits that are not checked out/);
    await tree.run("abandon", "subject(One)");
    assertEquals(await world.workOf(), "none");
  },
);
