import { assert, assertEquals, assertMatch } from "@std/assert";
import { namesIn } from "../../lib/files/read.ts";
import { sideBySide } from "../../scripts/playground/projects.ts";
import {
  editLine,
  exists,
  failed,
  FILES,
  IGNORED,
  IS_WINDOWS,
  pathIn,
  posix,
  snapshot,
  stateOf,
  succeeded,
  test,
  writeFiles,
} from "../support/harness.ts";

const MIX = IS_WINDOWS
  ? { api: "git", web: "svn" }
  : { api: "git", lib: "hg", ui: "jj", web: "svn" };
const folderOf = (world, systems = { api: "git", web: "svn" }) =>
  sideBySide(world, systems, FILES, { ignored: IGNORED });

test("a mix of checkouts is one tree, whose work in each member and at the top gets home", async (world) => {
  const project = await folderOf(world, MIX);
  project.write({
    "CLAUDE.md": "rules\n",
    "notes.txt": "loose\n",
    ".worktreeinclude": "/top.env\n",
    "top.env": "",
    "api/.worktreeinclude": ".env\n",
    "api/.env": "",
    "api/node_modules/x/.env": "",
    "web/.env": "",
  });
  const tree = await world.create(project);
  const has = (path) => exists(tree.file(path));
  assertEquals(
    ["CLAUDE.md", "top.env", "api/.env", "notes.txt", "api/node_modules", "web/.env"].map(has),
    [true, true, true, true, false, false],
  );
  assertEquals([await tree.status(), await world.workOf()], ["", "none"]);

  for (const member of Object.values(tree.members)) {
    editLine(member, 5, "agent");
    member.write({ "new.txt": "" });
  }
  await tree.members.api.commit();
  tree.write({ "plans/next.md": "new at the top\n", "notes.txt": "edited\n" });
  const [item, ...others] = await world.list();
  assertEquals([item.vcs, item.slot, others], ["folder", 1, []]);
  assertMatch(
    succeeded(await world.cli(project, "show", "task")),
    /api: origin.main \w{8}\n[^]*web: HEAD r2\n/,
  );
  await world.remove(tree);
  await world.gc();
  await world.restore(project);
  succeeded(await world.cli(project, "apply", "task"));
  for (const member of Object.values(project.members)) {
    assertMatch(
      await member.status(),
      /^A +new.txt[^]*M +src.main.txt|^M +src.main.txt[^]*A +new.txt/m,
    );
  }
  assertEquals([project.read("plans/next.md"), project.read("notes.txt")], [
    "new at the top\n",
    "edited\n",
  ]);
  assertMatch(await world.workOf(), /applied/);
});

test("a conflict or a failure in one member leaves all of them as they were", async (world) => {
  const project = await folderOf(world);
  const tree = await world.create(project);
  for (const member of Object.values(tree.members)) editLine(member, 5, "agent");
  editLine(project.members.web, 5, "mine");
  const before = await stateOf(project);
  failed(await world.cli(project, "apply", "task"), /web\/src\/main.txt: both sides/);
  failed(
    await world.cli(project, "create", "other", "--base", "main"),
    /web: .*not an svn revision/,
  );
  assertEquals([await stateOf(project), await world.states()], [before, ["task active"]]);
});

posix("a member that fails late takes the others' entries and branches with it", async (world) => {
  const project = await folderOf(world, { api: "git", web: "git" });
  writeFiles(project.file("web/.git/hooks"), { "post-checkout": "#!/bin/sh\nexit 1\n" });
  Deno.chmodSync(project.file("web/.git/hooks/post-checkout"), 0o755);
  failed(await world.tryCreate(project, "task"), /web: the post-checkout hook/);
  await world.assertNothingLeft();
  for (const member of Object.values(project.members)) {
    assertEquals([
      await member.run("branch", "--list", "work*"),
      namesIn(member.file(".git/worktrees")),
    ], ["", []]);
  }
});

test("a spare holds every member", async (world) => {
  const project = await folderOf(world);
  world.settings({ spares: 1 });
  succeeded(await world.cli(project, "warm"));
  const [id] = namesIn(world.state("spares"));
  await project.publish({ "api/README.md": "newer\n" });
  const tree = await world.create(project);
  assertEquals([snapshot(tree.path), tree.read(".wthook-tree"), await tree.status()], [
    snapshot(project.path),
    id,
    "",
  ]);
});

test("it is automatic for up to 16 checkouts, never at home, and only where it is asked for", async (world) => {
  const project = await folderOf(world);
  await world.create(project.members.api, "inner");
  assertMatch(succeeded(await world.cli(project, "list")), /inner/);
  for (let index = 0; index < 15; index++) {
    await world.sh(project.path, "git", "init", "-q", `more${index}`);
  }
  failed(await world.tryCreate(project, "task"), /"members"/);
  await world.sh(world.home, "git", "clone", "-q", project.members.api.server, "clone");
  failed(await world.tryCreate({ path: world.home }, "task"), /is not in a/);

  project.write({ ".claude/wthook.json": '{"members": ["./api/", "web"]}' });
  const tree = await world.create(project.members.api, "task", {
    env: { CLAUDE_PROJECT_DIR: project.path },
  });
  assert(exists(tree.file("web/README.md")) && !exists(tree.file("more0")));
});

posix("a member cannot lie outside the folder, and has to be a checkout", async (world) => {
  const project = await folderOf(world);
  const other = await world.project("git");
  Deno.symlinkSync(other.path, project.file("link"));
  for (
    const [member, why] of [["../git-project", /not inside/], [other.path, /not inside/], [
      "link",
      /not inside/,
    ], ["api/src", /not a checkout/]]
  ) {
    project.write({ ".claude/wthook.json": JSON.stringify({ members: [member] }) });
    failed(await world.tryCreate(project, "task"), why);
  }
  world.settings({ members: ["api"] });
  failed(await world.tryCreate(other, "task"), /only a project may set "members"/);
});

test("its trees are found from inside a member, and can be removed once a member is gone", async (world) => {
  const project = await folderOf(world);
  project.write({ ".gitignore": "*.pem\n", "deploy.pem": "", "api/draft.txt": "" });
  const tree = project.at(pathIn(await world.cli(project, "create", "task", "--with-changes")));
  assertEquals([exists(tree.file("deploy.pem")), exists(tree.file("api/draft.txt"))], [
    false,
    true,
  ]);
  tree.write({ "api/README.md": "agent\n" });
  assertEquals(
    succeeded(await world.cli(project.members.api, "apply", "task", "README.md")),
    "M api/README.md\n",
  );

  Deno.removeSync(tree.file("api"), { recursive: true });
  await world.remove(tree);
  await world.restore(project);
  failed(await world.cli(project, "apply", "task"), /checkout api is gone/);
  project.write({ ".claude/wthook.json": '{"members": ["missing"]}' });
  succeeded(await world.cli(project, "remove", "task"));
});

test("a file that leaves one member is not renamed into another", async (world) => {
  const project = await folderOf(world, { api: "git", copy: "none" });
  const tree = await world.create(project);
  Deno.renameSync(tree.file("copy/src/main.txt"), tree.file("api/moved.txt"));
  assertEquals(succeeded(await world.cli(project, "apply", "task", "api")), "A api/moved.txt\n");
});

test("sparsePaths narrows every member", async (world) => {
  const project = await folderOf(world, { ...MIX, whole: "git" });
  world.claudeSettings({ sparsePaths: ["api/src", "whole"] });
  const tree = await world.create(project);
  assertEquals(Object.keys(snapshot(tree.path)).filter((path) => path.endsWith(".txt")).sort(), [
    "api/src/main.txt",
    "whole/docs/guide.txt",
    "whole/src/main.txt",
  ]);
  assertEquals([await tree.status(), await world.workOf()], ["", "none"]);
});

test("a folder with too many loose files is no project, unless it lists its members", async (world) => {
  const project = await folderOf(world, { api: "git" });
  project.write({ "video.mp4": "" });
  Deno.truncateSync(project.file("video.mp4"), 501e6);
  failed(await world.tryCreate(project, "task"), /is no project[^]*"members"/);
});

test("a member's name is never taken for its state", async (world) => {
  const project = await folderOf(world, { "unfinished-app": "svn" });
  const tree = await world.create(project);
  await tree.members["unfinished-app"].run("changelist", "mine", "README.md");
  await project.publish({ "unfinished-app/new.txt": "" });
  succeeded(await world.cli(project, "update", "task"));
  assert(exists(tree.file("unfinished-app/new.txt")));
});
