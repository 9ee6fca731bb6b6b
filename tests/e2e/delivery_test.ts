// apply delivers all of the work, or says what it did not; and "applied" is checked each time.
import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { deleteTree } from "../../lib/files/delete.ts";
import { namesIn } from "../../lib/files/read.ts";
import { mountCaseless } from "../support/disks.ts";
import {
  editLine,
  exists,
  failed,
  linux,
  numbered,
  posix,
  snapshot,
  stateOf,
  succeeded,
  test,
  writeFiles,
  writeScript,
} from "../support/harness.ts";

const apply = (world, project, ...flags) => world.cli(project, "apply", "task", ...flags);
const isApplied = async (world) => (await world.list())[0].applied;
const revert = (project) => project.revert();
const replace = (checkout, path, from, to) =>
  checkout.write({ [path]: checkout.read(path).replace(from, to) });

const SCRIPT = `echo "$URL: fetching into $dir"\n${numbered(6)}echo "$URL: failed with $code"\n`;

test.every("what only looks like a keyword is merged as text", async (world, project) => {
  replace(await world.create(project), "run.sh", "failed", "gave up");
  replace(project, "run.sh", "failed", "stopped");
  const before = await stateOf(project);
  failed(await apply(world, project), /run.sh: both sides changed the same lines/);
  assertEquals(await stateOf(project), before);
}, { files: { "run.sh": SCRIPT } });

test.except("jj", "none")(
  "a keyword that the system expands is no conflict",
  async (world, project) => {
    if (project.vcs === "svn") await project.run("propset", "-q", "svn:keywords", "Id", "id.txt");
    if (project.vcs === "hg") {
      project.write({
        ".hg/hgrc": `${project.read(".hg/hgrc")}\n[extensions]\nkeyword=\n[keyword]\nid.txt=\n`,
      });
    }
    await project.publish({ ".gitattributes": "id.txt ident\n", "id.txt": `$Id$\n${numbered(9)}` });
    editLine(await world.create(project), 1, "tree", "id.txt");
    editLine(project, 9, "user", "id.txt");
    await project.publish();
    deleteTree(project.file("id.txt"));
    await revert(project);
    const before = project.read("id.txt");
    assertMatch(before, /^\$Id: /);
    succeeded(await apply(world, project));
    assertEquals(project.read("id.txt"), before.replace("line 1\n", "line 1 tree\n"));
  },
  { files: { "id.txt": "" } },
);

test.except("none")(
  "reverted work is not mistaken for applied beside a new commit",
  async (world, project) => {
    const tree = await world.create(project);
    for (const line of [5, 25]) editLine(tree, line, "tree");
    succeeded(await apply(world, project));
    await revert(project);
    editLine(project, 6, "user");
    await project.commit();
    failed(await apply(world, project), /changed since[^]*src\/main.txt/);
    failed(await apply(world, project, "--again"), /src\/main.txt: both sides changed/);
    assertMatch(await world.gc(), /kept .*it has work: 1 changed \(changed since\)\n/);
    world.settings({ keepDays: 0 });
    assertMatch(await world.gc(), /its work was applied and has been changed since/);
  },
);

test.except("none")("work is applied only while the checkout has it", async (world, project) => {
  const tree = await world.create(project);
  for (const line of [5, 25]) editLine(tree, line, "tree");
  succeeded(await apply(world, project));
  await revert(project);
  assertMatch(await world.gc(), /kept .*it has work: 1 changed\n/);
  if (project.vcs !== "git") failed(await world.tryRemove(tree, { cwd: tree.path }), /holds work/);

  succeeded(await apply(world, project));
  const applied = project.read("src/main.txt");
  const cases = [
    ["line 5 tree", "line 5 tree, polished", false],
    ["line 15", "line 15 user", true],
    ["line 25 tree", "line 25", false],
    ["line 25 tree", "line 25 by somebody else", false],
  ];
  for (const [from, to, expected] of cases) {
    project.write({ "src/main.txt": applied.replace(from, to) });
    assertEquals(await isApplied(world), expected, to);
  }
  project.write({ "src/main.txt": applied });
  await world.remove(tree);
  await world.gc();
  assertEquals(await isApplied(world), true);
  await revert(project);
  assertEquals(await isApplied(world), false);
});

test.except("none", "folder")(
  "a new file that a revert leaves on disk is scheduled again",
  async (world, project) => {
    (await world.create(project)).write({ "new/file.txt": "new\n" });
    succeeded(await apply(world, project));
    const status = await project.status();
    await (project.vcs === "git" ? project.run("reset", "-q") : project.revert());
    assertEquals(await isApplied(world), false);
    assertMatch(succeeded(await apply(world, project)), /^A new\/file.txt$/m);
    assertEquals([await project.status(), await isApplied(world)], [status, true]);
  },
);

test.except("none")(
  "a second round that is reverted to the first is work again",
  async (world, project) => {
    const tree = await world.create(project);
    tree.write({ "new.txt": numbered(20) });
    succeeded(await apply(world, project));
    await project.commit();
    tree.write({ "new.txt": numbered(21) });
    succeeded(await apply(world, project));
    await revert(project);
    assertEquals(await isApplied(world), false);
    succeeded(await apply(world, project));
    assertEquals(project.read("new.txt"), numbered(21));
  },
);

test.each(
  "markers stop a commit and the next apply, until they are resolved",
  async (world, project) => {
    const tree = await world.create(project);
    editLine(tree, 5, "tree");
    editLine(project, 5, "user");
    tree.write({ "both @1.txt": "tree\n" });
    project.write({ "both @1.txt": "user\n" });
    await project.stopServer();
    assertEquals((await apply(world, project, "--markers")).code, 1);
    failed(await apply(world, project), /unresolved conflict|still has the conflict markers/);
    assertEquals(await isApplied(world), false);
    await Deno.rename(`${project.storage}.off`, project.storage);
    const listed = project.vcs === "hg"
      ? await project.run("resolve", "--list")
      : await project.status();
    assertEquals(listed.match(/^(UU|AA|C|U) .*/gm).length, 2);
    const refusal = await project.run("commit", "-m", "Markers").catch(String);
    assertMatch(refusal, /unmerged files|remains in conflict|unresolved merge conflicts/);

    project.write({
      "src/main.txt": numbered(30).replace("line 5", "$& user tree"),
      "both @1.txt": "user\ntree\n",
    });
    if (project.vcs === "svn") await project.run("resolve", "-R", "--accept", "working", ".");
    else if (project.vcs === "hg") await project.run("resolve", "--mark", "--all");
    else await project.addAll();
    failed(await apply(world, project), /2 files changed since/);
    await project.commit();
    assertEquals(await project.status(), "");
  },
);

async function commitThenRemove(world, project) {
  const tree = await world.create(project);
  tree.write({ "debug.txt": "debug\n" });
  editLine(tree, 2, "debug");
  succeeded(await apply(world, project));
  await project.commit();
  await project.delete("debug.txt");
  project.write({ "src/main.txt": numbered(30) });
  await project.commit();
  return tree;
}

test.except("none")(
  "what the user committed and then removed stays removed",
  async (world, project) => {
    const tree = await commitThenRemove(world, project);
    failed(await apply(world, project), /2 files changed since/);
    assertEquals(await isApplied(world), false);
    editLine(tree, 20, "more");
    assertEquals(succeeded(await apply(world, project)), "M src/main.txt\n");
    assertEquals(project.read("src/main.txt"), numbered(30).replace("line 20", "$& more"));
  },
);

test.svn("a plain revert needs no server to be told", async (world, project) => {
  editLine(await world.create(project), 2, "tree");
  await project.stopServer();
  for (let round = 0; round < 2; round++) {
    assertEquals(succeeded(await apply(world, project)), "M src/main.txt\n");
    await revert(project);
  }
}, { svnserve: true });

test.hg("large files arrive, committed, pending or new", async (world, project) => {
  writeFiles(world.home, { ".hgrc": "[ui]\nusername = Tester\n[extensions]\nlargefiles =\n" });
  project.write({ "one.bin": "\0one", "two.bin": "\0two", "old.bin": "\0old" });
  await project.run("add", "--large", "one.bin", "two.bin", "old.bin");
  await project.publish();
  const tree = await world.create(project);
  await tree.commit({ "one.bin": "\0committed", "README.md": "text\n" });
  tree.write({ "two.bin": "\0pending", "new.bin": "\0new" });
  await tree.run("add", "--large", "new.bin");
  await tree.delete("old.bin");
  assertEquals(
    succeeded(await apply(world, project)),
    "M README.md\nA new.bin\nD old.bin\nM one.bin\nM two.bin\n",
  );
  assertEquals(await isApplied(world), true);
  await project.commit();
  assertEquals(
    (await project.run("files", "glob:**.bin", ".hglf")).match(/.+/g),
    ["new", "one", "two"].map((name) => `.hglf/${name}.bin`),
  );
  assertEquals(["one.bin", "two.bin", "new.bin", "README.md"].map((path) => project.read(path)), [
    "\0committed",
    "\0pending",
    "\0new",
    "text\n",
  ]);
});

linux.each(
  "a name that is not UTF-8 is left behind by name, and the rest arrives",
  async (world, project) => {
    const write = ({ path }, text) =>
      world.sh(path, "sh", "-c", `echo ${text} > "$(printf 'caf\\351.txt')"`);
    await write(project, "one");
    await project.publish({});
    const tree = await world.create(project);
    await write(tree, "two");
    editLine(tree, 2, "tree");
    const { code, stdout, stderr } = await apply(world, project);
    assertEquals([code, stdout], [1, "M src/main.txt\n"]);
    assertMatch(stderr, /left in the worktree alone: caf.\.txt\n +its name is not UTF-8/);
    assertMatch(await world.gc(), /it has work/);
  },
  { systems: ["git", "hg"] },
);

test.git(
  "a .gitignore that the agent starts arrives, without lines of wthook's",
  async (world, project) => {
    project.write({ "CLAUDE.md": "rules\n" });
    const tree = await world.create(project);
    Deno.writeTextFileSync(tree.file(".gitignore"), "dist\n", { append: true });
    assertEquals(await tree.status(), "?? .gitignore");
    assertEquals([succeeded(await apply(world, project)), project.read(".gitignore")], [
      "A .gitignore\n",
      "dist\n",
    ]);
  },
  { ignored: [] },
);

test.each(
  "work from another branch needs that branch, or --across-branches",
  async (world, project) => {
    const other = await project.colleague("other");
    if (project.vcs === "svn") {
      await other.run("copy", "--parents", "-m", "Branch", "^/trunk", "^/branches/feat");
      await other.run("switch", "^/branches/feat");
    } else {
      await other.run("branch", "feat");
      await other.commit();
      await other.run("push", "--new-branch");
    }
    const tree = await world.create(project);
    await tree.run(
      ...project.vcs === "svn" ? ["switch", "^/branches/feat"] : ["pull", "-u", "--rev", "feat"],
    );
    editLine(tree, 2, "feat");
    failed(
      await apply(world, project),
      /worktree is on \S*feat, but your checkout is on (\^\/trunk|default)/,
    );
    assertEquals(await project.status(), "");

    failed(await apply(world, other), /name it by its path: .*task/);
    assertEquals(succeeded(await world.cli(other, "apply", tree.path)), "M src/main.txt\n");
    assertEquals(await isApplied(world), true);
    await revert(other);
    assertEquals(await isApplied(world), false);
    assertEquals(succeeded(await apply(world, project, "--across-branches")), "M src/main.txt\n");
  },
  { systems: ["svn", "hg"] },
);

test.svn("a switched folder is a branch too, for the changes in it", async (world, project) => {
  await project.run("copy", "--parents", "-m", "Branch", "^/trunk", "^/branches/feat");
  const tree = await world.create(project);
  await tree.run("switch", "^/branches/feat/src", "src");
  tree.write({ "README.md": "trunk\n" });
  succeeded(await apply(world, project));
  editLine(tree, 2, "feat");
  failed(
    await apply(world, project),
    /on \^\/branches\/feat\/src, but your checkout is on \^\/trunk\/src/,
  );
});

test.except("none")(
  "a path is applied in any checkout of the repository, and in no other",
  async (world, project) => {
    const tree = await world.create(project);
    editLine(tree, 2, "tree");
    const stranger = await world.project(project.vcs, { "other.txt": "" }, { name: "stranger" });
    failed(await world.cli(stranger, "apply", tree.path), /not a checkout of the same repository/);
    const other = await project.colleague("other");
    succeeded(await world.cli(other, "apply", tree.path));
    assertEquals([snapshot(other.path), await project.status()], [snapshot(tree.path), ""]);
  },
);

posix.svn(
  "a lock is named with the command that frees it, and keeps the tree",
  async (world, project) => {
    await project.run("propset", "-q", "svn:needs-lock", "*", "a @1.txt@");
    await project.publish();
    const tree = await world.create(project);
    await tree.run("lock", "a @1.txt@");
    tree.write({ "a @1.txt": "edited\n" });
    const commandIn = (text) => /to unlock, run: (.*)/.exec(text)[1];
    const result = await apply(world, project);
    succeeded(result);
    assertEquals(commandIn(result.stderr), `svn unlock "${tree.file("a @1.txt")}@"`);
    assertMatch(await project.commit().catch(String), /E160037/);

    const command = commandIn((await world.cli(project, "remove", "task")).stderr);
    await world.age(31);
    assertEquals(commandIn(await world.gc()), command);
    await world.sh(project.path, "sh", "-c", command);
    await project.commit();
    await world.assertNothingLeft();
  },
  { files: { "a @1.txt": "a\n" } },
);

const commitsOf = async (checkout, path) =>
  (await checkout.run("log", checkout.vcs === "svn" ? "-q" : "-qf", path)).match(/^(r\d+|\d+:)/gm)
    .length;

test.each("a copy keeps its history", async (world, project) => {
  const tree = await world.create(project);
  await tree.run("copy", "src/main.txt", "copy.txt");
  editLine(tree, 2, "copy", "copy.txt");
  await tree.run("copy", "README.md", "first.md");
  await tree.move("README.md", "second.md");
  editLine(project, 20, "user");
  succeeded(await apply(world, project));
  await project.publish();
  assertEquals(project.read("copy.txt"), tree.read("copy.txt"));
  for (const path of ["copy.txt", "first.md", "second.md"]) {
    assertEquals(await commitsOf(project, path), 2, path);
  }
}, { systems: ["svn", "hg"] });

test.svn(
  "copied and moved folders keep their history, with just the worktree's content",
  async (world, project) => {
    await project.run("propset", "-q", "old", "x", "lib/a.txt");
    await project.run("copy", "--parents", "-m", "Vendor", "^/trunk/docs", "^/vendor/docs");
    await project.publish();
    const tree = await world.create(project);
    await tree.run("copy", "lib", "lib2");
    await tree.delete("lib2/b.txt");
    await tree.run("propdel", "old", "lib2/a.txt");
    tree.write({ "lib2/c.txt": "c\n" });
    await tree.run("move", "--parents", "src", "deep/source");
    editLine(tree, 2, "tree", "deep/source/main.txt");
    await tree.run("copy", "^/vendor/docs", "vendored");
    project.write({ "lib/mine.txt": "mine\n" });
    succeeded(await apply(world, project));
    assertMatch(await project.status(), /moved from src/);
    assertEquals(await isApplied(world), true);
    await project.publish();
    const result = await project.colleague("result");
    assertEquals([snapshot(result.path), await result.run("proplist", "lib2/a.txt")], [
      snapshot(tree.path),
      "",
    ]);
    for (const path of ["lib2", "deep/source", "vendored"]) {
      assert(
        await commitsOf(result, path) >= 2,
        path,
      );
    }
    assertEquals(project.read("lib/mine.txt"), "mine\n");
  },
  { files: { "lib/a.txt": "a\n", "lib/b.txt": "b\n" } },
);

for (const vcs of ["git", "svn", "hg"]) {
  linux(
    `${vcs}: a rename of letter case alone arrives on a disk that ignores it`,
    async (world) => {
      // FUSE remembers each spelling for a second, which the real disks do not.
      writeScript(
        world.path("svn"),
        '[ "$2" = move ] || exec svn "$@"; sleep 1.1; svn "$@" && sleep 1.1',
      );
      world.settings({
        root: `${await mountCaseless(world)}/root`,
        programs: { svn: world.path("svn") },
      });
      const project = await (await world.project(vcs, { "Readme.txt": numbered(9) })).colleague(
        "disk/project",
      );
      const tree = await world.create(project);
      for (const [from, to] of [["Readme.txt", "README.txt"], ["docs", "Docs"]]) {
        await tree.move(from, "between");
        await tree.move("between", to);
      }
      editLine(project, 9, "user", "Readme.txt");
      assertMatch(succeeded(await apply(world, project)), /R Readme.txt => README.txt/);
      assertEquals(await isApplied(world), true);
      await project.publish();
      const result = await project.colleague("result");
      for (const { path } of [project, result]) {
        assertEquals(namesIn(path).filter((name) => /^(readme.txt|docs)$/i.test(name)).sort(), [
          "Docs",
          "README.txt",
        ]);
      }
      assertMatch(result.read("README.txt"), /line 9 user/);
      assert(exists(result.file("Docs/guide.txt")));
      assertNotMatch(await project.status(), /\S/);
    },
  );
}
