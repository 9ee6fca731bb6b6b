import { deleteTree } from "../../lib/files/delete.ts";
import { namesIn } from "../../lib/files/read.ts";
import { assert, assertEquals, assertMatch } from "@std/assert";
import {
  editLine,
  exists,
  failed,
  numbered,
  pathIn,
  posix,
  snapshot,
  stateOf,
  succeeded,
  test,
} from "../support/harness.ts";

const createWith = async (world, project, ...flags) =>
  project.at(pathIn(await world.cli(project, "create", "task", "--with-changes", ...flags)));

async function pend(project) {
  editLine(project, 5, "mine");
  project.write({ "added/new.txt": "scheduled\n" });
  await project.addAll();
  await project.move("docs/guide.txt", "docs/manual.txt");
  Deno.removeSync(project.file("README.md"));
  project.write({ "draft.txt": "draft\n", "debug.log": "ignored\n" });
}

test.every(
  "a tree starts with the pending changes, which are not its work",
  async (world, project) => {
    await pend(project);
    const before = await stateOf(project);
    const tree = await createWith(world, project);
    const { "debug.log": _, ...expected } = before[0];
    assertEquals([snapshot(tree.path), await stateOf(project), await world.workOf()], [
      expected,
      before,
      "none",
    ]);
    if (["git", "svn", "hg"].includes(project.vcs)) {
      assertMatch(
        await tree.status(),
        /^\?+ +draft.txt/m,
      );
    }
    assertEquals(succeeded(await world.cli(project, "diff", "task")), "");
    await world.remove(tree, { cwd: tree.path });
    await world.gc();
    assertEquals(await world.states(), project.vcs === "none" ? [] : ["task trashed"]);
  },
);

test.every(
  "apply brings back only what the agent added, even on the same lines",
  async (world, project) => {
    await pend(project);
    const tree = await createWith(world, project);
    editLine(tree, 5, "mine, and the agent's");
    tree.write({ "draft.txt": "draft\nmore\n", "docs/manual.txt": "guide\nmore\n" });
    Deno.removeSync(tree.file("added/new.txt"));
    editLine(project, 20, "mine, later");
    assertEquals(await world.workOf(), project.vcs === "none" ? "4 changed" : "3 changed");
    assertMatch(
      succeeded(await world.cli(project, "diff", "task")),
      /^-line 5 mine\n\+line 5 mine, and/m,
    );
    succeeded(await world.cli(project, "apply", "task"));
    assertMatch(
      project.read("src/main.txt"),
      /^line 5 mine, and the agent's\n[^]*^line 20 mine, later/m,
    );
    assertEquals(
      [
        project.read("draft.txt"),
        project.read("docs/manual.txt"),
        exists(project.file("added/new.txt")),
        await world.workOf(),
      ],
      [
        "draft\nmore\n",
        "guide\nmore\n",
        project.vcs !== "none",
        `${project.vcs === "none" ? 4 : 3} changed (applied)`,
      ],
    );
  },
);

test.each(
  "an update and a commit in the tree keep the user's edits apart",
  async (world, project) => {
    editLine(project, 5, "mine");
    const tree = await createWith(world, project);
    const colleague = await project.colleague("colleague");
    editLine(colleague, 25, "theirs");
    await colleague.publish();
    if (project.vcs === "hg") await project.run("pull", "-q");
    const newest = { git: "origin/main", svn: "HEAD", hg: "default" }[project.vcs];
    succeeded(await world.cli(project, "update", "task", "--base", newest));
    assertMatch(tree.read("src/main.txt"), /line 5 mine[^]*line 25 theirs/);
    assertEquals(await world.workOf(), "none");
    editLine(tree, 15, "agent");
    if (project.vcs !== "svn") await tree.commit();
    assertEquals(succeeded(await world.cli(project, "diff", "task")).match(/^[+-]line.*/gm), [
      "-line 15",
      "+line 15 agent",
    ]);
  },
);

test.except("none")(
  "the setting serves hooks, leaves secrets included, and passes changes on to a subagent",
  async (world, project) => {
    world.settings({ rules: [{ name: "with-*", withChanges: true }] });
    project.write({ "README.md": "pending\n", ".env": "secret\n", ".worktreeinclude": ".env\n" });
    assertEquals((await world.create(project, "plain")).read("README.md"), "readme\n");
    const first = await world.create(project, "with-first");
    first.write({ "docs/guide.txt": "first\n" });
    const second = await world.create(first, "with-second");
    assertEquals(
      [
        second.read("README.md"),
        second.read("docs/guide.txt"),
        second.read(".env"),
        await world.workOf("with-second"),
      ],
      ["pending\n", "first\n", "secret\n", "none"],
    );
  },
);

test.except("none")(
  "edits that the user has dropped since stay in the trash",
  async (world, project) => {
    project.write({ "README.md": "only copy\n" });
    const tree = await createWith(world, project);
    await project.revert();
    project.write({ "README.md": "something else\n" });
    await world.remove(tree);
    await world.gc();
    assertEquals((await world.restore(project)).read("README.md"), "only copy\n");
  },
);

test.except("none", "folder")(
  "changes that do not fit the base make no tree",
  async (world, project) => {
    const first = await project.revision();
    await project.publish({ "README.md": "second\n" });
    project.write({ "README.md": "third\n" });
    failed(
      await world.cli(project, "create", "task", "--with-changes", "--base", first),
      /do not fit the base\n +README.md/,
    );
    await world.assertNothingLeft();
  },
);

test.svn("pending properties come along, and are no work", async (world, project) => {
  await project.run("propset", "-q", "owner", "me", "README.md", ".");
  const tree = await createWith(world, project);
  assertEquals([await tree.run("propget", "owner", "."), await world.workOf()], ["me", "none"]);
  await tree.run("propset", "-q", "owner", "agent", "README.md");
  assertEquals(succeeded(await world.cli(project, "apply", "task")), "P README.md\n");
  assert((await project.run("propget", "owner", "README.md")) === "agent");
});

test.except("none")(
  "an agent that cleans its tree takes nothing from the user",
  async (world, project) => {
    project.write({ "README.md": "mine\n", "draft.txt": "mine\n" });
    const before = await stateOf(project);
    const tree = await createWith(world, project);
    await tree.revert();
    deleteTree(tree.file("draft.txt"));
    const result = await world.cli(project, "apply", "task");
    assertMatch(result.stderr, /left in the worktree alone: README.md, draft.txt/);
    assertEquals([succeeded(result), await stateOf(project), await world.workOf()], [
      "",
      before,
      "none",
    ]);
  },
);

test.every(
  "an edit that was committed and then undone upstream is never the agent's",
  async (world, project) => {
    editLine(project, 5, "mine");
    project.write({ "new.txt": "mine\n" });
    const tree = await createWith(world, project);
    editLine(tree, 25, "agent");
    for (const text of [project.read("src/main.txt"), numbered(30)]) {
      await project.publish({ "src/main.txt": text });
      succeeded(await world.cli(project, "update", "task"));
    }
    assertEquals(succeeded(await world.cli(project, "diff", "task")).match(/^[+-][^+-].*/gm), [
      "-line 25",
      "+line 25 agent",
    ]);
  },
);

posix.each("a scheduled file among a step's outputs comes along", async (world, project) => {
  world.settings({
    prepare: [{ run: "mkdir -p deps; touch deps/made", inputs: [], outputs: ["/deps"] }],
  });
  project.write({ "deps/patch.txt": "mine\n" });
  await project.addAll();
  project.write({ "deps/stale": "" });
  const tree = await createWith(world, project);
  assertEquals(namesIn(tree.file("deps")).sort(), ["made", "patch.txt"]);
});

test.except("none")(
  "a checkout that was cleaned gets the draft back along with the work",
  async (world, project) => {
    editLine(project, 5, "function");
    const tree = await createWith(world, project);
    tree.write({ "README.md": "call\n" });
    await project.revert();
    assertEquals(
      succeeded(await world.cli(project, "apply", "task")),
      "M README.md\nM src/main.txt\n",
    );
  },
);

test.each(
  "a file of the draft that the agent moves is moved, and stays unversioned",
  async (world, project) => {
    project.write({ "src/db.conf": "password\n" });
    const tree = await createWith(world, project);
    if (project.vcs === "svn") await tree.move("src", "lib");
    else Deno.renameSync(tree.file("src"), tree.file("lib"));
    succeeded(await world.cli(project, "apply", "task"));
    await project.publish();
    const pushed = await project.colleague("colleague");
    assertEquals([
      project.read("lib/db.conf"),
      exists(project.file("src/db.conf")),
      namesIn(pushed.file("lib")),
    ], ["password\n", false, ["main.txt"]]);
    assertMatch(await world.workOf(), /applied/);
  },
);

test.git(
  "a draft in a versioned folder comes along, whatever that is called",
  async (world, project) => {
    project.write({ "src/Pods/New.swift": "" });
    assert(exists((await createWith(world, project)).file("src/Pods/New.swift")));
  },
  { files: { "src/Pods/Old.swift": "" } },
);

test.git("a revert of the draft beside new work stays in the tree", async (world, project) => {
  editLine(project, 5, "mine");
  const tree = await createWith(world, project);
  await tree.revert();
  editLine(tree, 20, "agent");
  const { stderr } = await world.cli(project, "apply", "task");
  assertMatch(
    project.read("src/main.txt") + stderr,
    /line 5 mine[^]*line 20 agent[^]*a part of src\/main.txt/,
  );
});
