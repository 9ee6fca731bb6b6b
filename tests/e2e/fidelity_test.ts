// A tree is what a new checkout of its base would be; work is work; and nothing goes unsaid.
import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { join } from "@std/path";
import { deleteLargeTree } from "../../lib/files/delete.ts";
import { delay } from "../../lib/process.ts";
import {
  AGENT,
  editLine,
  exists,
  failed,
  linux,
  MANY_FILES,
  pathIn,
  snapshot,
  succeeded,
  test,
  writeFiles,
} from "../support/harness.ts";

test.hg("the fresh base is the changeset that hg clone takes", async (world, project) => {
  const first = await project.revision();
  const check = async (name) => {
    await project.run("push", "-qf", ...name === "marked" ? ["-B", "@"] : []);
    assertEquals(
      await (await world.create(project, name)).revision(),
      await (await project.colleague(name)).revision(),
    );
  };
  await project.commit({ "open.txt": "" });
  await project.run("update", first);
  await project.commit({ "dead.txt": "" });
  await project.run("commit", "--close-branch", "-m", "Close");
  await check("closed");
  await project.run("update", first);
  await project.run("bookmark", "@");
  await project.commit({ "marked.txt": "" });
  await project.run("update", first);
  await project.commit({ "newer.txt": "" });
  await check("marked");
});

test.hg(
  "a base over a day old is checked against the server, and your repository stays as it is",
  async (world, project) => {
    project.write({ "README.md": "old\n" });
    await project.run("commit", "-m", "Old", "--date", "2020-01-01");
    await project.run("push");
    const colleague = await project.colleague("colleague");
    await colleague.publish({ "news.txt": "" });
    const tip = await project.run("tip");
    const tree = await world.create(project);
    const newest = await colleague.revision();
    assertEquals([await tree.revision(), await project.run("tip")], [newest, tip]);
    assertEquals((await world.list()).map(({ baseRevision, work }) => [baseRevision, work]), [[
      newest,
      "none",
    ]]);
    await project.stopServer();
    assertMatch(
      (await world.tryCreate(project, "offline")).stderr,
      /could not be reached, so the base is the local default/,
    );
  },
);

test.git(
  "neither a failed fetch nor a renamed default branch leaves the base stale",
  async (world, project) => {
    const colleague = await project.colleague("colleague");
    await colleague.publish({ "one.txt": "" });
    project.write({ ".git/FETCH_HEAD": "" });
    assert(exists((await world.create(project, "one")).file("one.txt")));
    await project.at(project.storage).run("branch", "-m", "main", "trunk");
    await colleague.commit({ "two.txt": "" });
    await colleague.run("push", "-q", "origin", "HEAD:trunk");
    project.write({ ".git/FETCH_HEAD": "" });
    const result = await world.tryCreate(project, "two");
    assert(exists(join(pathIn(result), "two.txt")));
    assertMatch(result.stderr, /origin no longer has main/);
  },
);

test.svn("a real folder takes the place of an external", async (world, project) => {
  await project.run("copy", "-m", "Library", "^/trunk/docs", "^/library");
  await project.run("propset", "svn:externals", "^/library lib", ".");
  await project.publish();
  const colleague = await project.colleague("colleague");
  await colleague.run("propdel", "svn:externals", ".");
  await colleague.publish();
  await colleague.publish({ "lib/real.txt": "real\n" });
  const tree = await world.create(project);
  assertEquals([snapshot(tree.path), await tree.status()], [snapshot(colleague.path), ""]);
});

linux.svn("file names in the locale's own encoding work, or are named", async (world, project) => {
  await project.publish({ "設計/書.txt": "one\n" });
  await world.sh(
    world.folder,
    "localedef",
    "-i",
    "ja_JP",
    "-f",
    "EUC-JP",
    world.path("ja_JP.eucJP"),
  );
  Object.assign(world.env, { LOCPATH: world.folder, LANG: "ja_JP.eucJP" });
  const user = await project.colleague("user");
  const inFolder = ({ path }, script) =>
    world.sh(path, "sh", "-c", `cd "$(printf '\\300\\337\\267\\327')" && ${script}`);
  await inFolder(user, `echo pending >> *.txt; touch "$(printf '\\277\\267')"`);
  await project.stopServer();
  const tree = await world.create(user);
  assertEquals([await tree.status(), await inFolder(tree, "cat *"), await world.workOf()], [
    "",
    "one",
    "none",
  ]);
  await inFolder(tree, "for file in *; do echo two > $file; done");
  editLine(tree, 2, "tree");
  const { code, stdout, stderr } = await world.cli(user, "apply", "task");
  assertEquals([code, stdout], [1, "M src/main.txt\n"]);
  assertMatch(stderr, /left in the worktree alone: 設計.\/書.txt/);
});

test.git(
  "a name that was pushed goes on from there, until it is merged",
  async (world, project) => {
    for (const name of ["one.txt", "two.txt"]) {
      const tree = await world.create(project);
      await tree.publish({ [name]: name });
      assertMatch(succeeded(await world.cli(project, "diff", "task", "--stat")), /one.txt/);
      await world.remove(tree);
      await world.gc();
    }
    await project.run("merge", "--squash", "origin/worktree-task");
    await project.publish();
    assertEquals(await (await world.create(project)).revision(), await project.revision());
  },
);

test.each("a sparse caller gets a sparse tree", async (world, project) => {
  let caller = project;
  if (project.vcs === "git") {
    await project.run("worktree", "add", "-q", world.path("linked"));
    caller = project.at(world.path("linked"));
    await caller.run("sparse-checkout", "set", "src");
  } else if (project.vcs === "hg") {
    project.write({ ".hg/hgrc": `${project.read(".hg/hgrc")}\n[extensions]\nsparse =\n` });
    await project.run("debugsparse", "--exclude", "docs");
  } else await project.run("update", "--set-depth", "exclude", "docs");
  world.settings({ spares: 1 });
  succeeded(await world.cli(project, "warm"));
  const tree = await world.create(caller);
  assert(!exists(caller.file("docs")));
  assertEquals([snapshot(tree.path), await world.workOf()], [snapshot(caller.path), "none"]);
});

test.svn("sparsePaths needs no server", async (world, project) => {
  world.claudeSettings({ sparsePaths: ["src"] });
  await project.stopServer();
  const tree = await world.create(project);
  assertEquals([Object.keys(snapshot(tree.path)).sort(), await tree.status()], [[
    "README.md",
    "src/main.txt",
  ], ""]);
}, { svnserve: true });

linux.except("none")(
  "a tree from a spare does not keep output built from a pending edit",
  async (world, project) => {
    world.settings({ spares: 1 });
    succeeded(await world.cli(project, "warm"));
    await delay(20);
    project.write({ "README.md": "pending\n" });
    await world.sh(project.path, "make");
    const tree = await world.create(project);
    assertEquals(tree.read("build/out"), "pending\n");
    await world.sh(tree.path, "make");
    assertEquals(tree.read("build/out"), "readme\n");
  },
  {
    files: {
      ".worktreeinclude": "build\n",
      "Makefile": "build/out: README.md\n\tmkdir -p build; cp $< $@\n",
    },
  },
);

test.hg(
  "an included file inside a subrepository arrives, and is ignored there",
  async (world, project) => {
    const library = await world.project("hg", {}, { name: "library" });
    await project.run("clone", "-q", library.server, "lib");
    await project.publish({ ".hgsub": `lib = ${library.server}\n`, ".worktreeinclude": "*.key\n" });
    await project.at(project.file("lib")).ignore(["*.key"]);
    project.write({ "lib/a.key": "secret" });
    const tree = await world.create(project);
    assertEquals([tree.read("lib/a.key"), await tree.run("status", "-S"), await world.workOf()], [
      "secret",
      "",
      "none",
    ]);
  },
);

test.every("a checkout inside an included folder is named as left out", async (world, project) => {
  project.write({ ".worktreeinclude": "build\n", "build/a": "" });
  await world.sh(project.path, "git", "init", "-q", "build/tool");
  assertMatch(
    (await world.tryCreate(project, "task")).stderr,
    /build\/tool was not copied, as it is a checkout/,
  );
});

test.git("a slot stays reserved while its tree can be restored", async (world, project) => {
  const first = await world.create(project, "a");
  const second = await world.create(project, "b");
  second.write({ "work.txt": "" });
  await world.remove(second);
  await world.gc();
  await world.create(project, "c");
  await world.remove(first);
  await world.gc();
  await world.restore(project, "b");
  assertEquals((await world.list()).map(({ name, slot }) => name + slot), ["b2", "c3"]);
});

test.git(
  "a replacement character in a settings file is text like any other",
  async (world, project) => {
    writeFiles(world.config, { "settings.json": '{ "note": "\ufffd" }' });
    await world.create(project);
    writeFiles(world.config, {
      "settings.json": new Uint8Array([0x7b, 0x22, 0xe9, 0x22, 0x3a, 0x31, 0x7d]),
    });
    failed(await world.tryCreate(project, "other"), /not UTF-8/);
  },
);

test.every(
  "a bare clone that was pushed to is work, and one that was only fetched to is not",
  async (world, project) => {
    const library = await world.project("git", {}, { name: "library" });
    const pushed = await world.create(project, AGENT);
    const fetched = await world.create(project, "agent-a1234567");
    for (const tree of [pushed, fetched]) {
      await library.run(
        "clone",
        "-q",
        "--mirror",
        library.server,
        tree.file("build/cache"),
      );
    }
    await library.publish({ "news.txt": "" });
    await library.at(fetched.file("build/cache")).run("fetch", "-q");
    await library.commit({ "own.txt": "" });
    await library.run("push", "-q", pushed.file("build/cache"), "main");
    for (const tree of [pushed, fetched]) await world.remove(tree);
    await world.age(31);
    await world.gc();
    assertEquals(await world.states(), [`${AGENT} trashed`]);
  },
);

test.each("a file that was committed without its conversion is no work", async (world, project) => {
  await project.publish({ "dos.txt": "a\r\nb\r\n" });
  // As an older client would, this does not look at the file again.
  if (project.vcs === "git") await project.run("update-index", "--assume-unchanged", "dos.txt");
  await project.publish({
    ".gitattributes": "*.txt text\n",
    ".hgeol": "[patterns]\n**.txt = native\n",
  });
  if (project.vcs === "hg") {
    project.write({ ".hg/hgrc": `${project.read(".hg/hgrc")}\n[extensions]\neol =\n` });
  }
  const tree = await world.create(project);
  // Makes the system compare contents.
  Deno.utimeSync(tree.file("dos.txt"), 1e9, 1e9);
  assertMatch(await tree.status(), /M dos.txt/);
  assertEquals(await world.workOf(), "none");
  tree.write({ "dos.txt": "a\r\nc\r\n" });
  assertEquals(await world.workOf(), "1 changed");
}, { systems: ["git", "hg"] });

for (const how of ["squashed", "rebased"]) {
  test.each(
    `commits that were ${how} into the default branch keep no tree, and are not lost`,
    async (world, project) => {
      const tree = await world.create(project);
      for (const line of [2, 20]) {
        editLine(tree, line, "tree");
        await tree.commit();
      }
      const tip = await tree.revision();
      await project.commit({ "other.txt": "" });
      assertEquals(await world.workOf(), "2 commits");
      for (const line of [2, 20]) {
        editLine(project, line, "tree");
        if (how === "rebased" || line === 20) await project.commit();
      }
      editLine(project, 20, "later");
      await project.publish();
      assertEquals(await world.workOf(), "none");
      await world.remove(tree, { cwd: tree.path });
      await world.gc();
      if (project.vcs === "git") assertEquals(await project.run("rev-parse", "worktree-task"), tip);
      else assertEquals((await world.list())[0].bundles.length, 1);
    },
    { systems: ["git", "hg"] },
  );
}

test.every(
  "a tool's new files in an included folder are no work, and ! patterns hold",
  async (world, project) => {
    project.write({
      ".worktreeinclude": "node_modules/\nbuild/\n!build/cache\n",
      "node_modules/p/index.js": "",
      "build/keep": "",
      "build/cache/old": "",
    });
    const tree = await world.create(project);
    assert(exists(tree.file("build/keep")) && !exists(tree.file("build/cache")));
    tree.write({ "node_modules/.vite/results.json": "", "build/cache/new": "" });
    assertEquals(await world.workOf(), "none");
    tree.write({ "node_modules/p/index.js": "patched", "build/notes": "" });
    assertEquals(await world.workOf(), "2 changed");
  },
);

test("other tasks go on while a tree is deleted", async (world) => {
  writeFiles(world.path("tree"), MANY_FILES);
  const order = [];
  const deleting = deleteLargeTree(world.path("tree")).then(() => order.push("deleted"));
  for (let turn = 0; turn < 10; turn++) await Promise.resolve();
  order.push("went on");
  await deleting;
  assertEquals([order, exists(world.path("tree"))], [["went on", "deleted"], false]);
});

test.git(
  "a worktree of Claude Code's own is reopened and listed, and never removed",
  async (world, project) => {
    const tree = project.at(project.file(".claude/worktrees/fix+n1"));
    await project.run("worktree", "add", "-q", "-b", "worktree-fix+n1", tree.path);
    tree.write({ "work.txt": "" });
    assertEquals((await world.create(project, "fix/n1")).path, tree.path);
    assertMatch(
      succeeded(await world.cli(project, "list")),
      /^fix\/n1 +git +- +1 changed +built-in/m,
    );
    failed(await world.tryRemove(tree), /kept .*Claude Code made it[^]*git worktree remove/);
    failed(await world.cli(project, "remove", "fix/n1"), /Claude Code made it/);
    await world.assertNothingLeft();
    assert(exists(tree.file("work.txt")));
  },
);

test.every(
  "work in the trash is pointed out when its name is used again",
  async (world, project) => {
    const tree = await world.create(project);
    tree.write({ "work.txt": "" });
    await world.remove(tree);
    const result = await world.cli(project, "remove", (await world.list())[0].path);
    assertEquals(result.code, 0);
    assertMatch(result.stderr, /is in the trash already/);
    assertMatch(
      (await world.tryCreate(project, "task")).stderr,
      /`wthook restore task` brings it back/,
    );
  },
);

test.each("doctor says when new worktrees cannot start from the server", async (world, project) => {
  const doctor = async () => (await world.cli(project, "doctor")).stdout;
  assertNotMatch(await doctor(), /warn +server/);
  if (project.vcs !== "svn") await project.stopServer();
  else {writeFiles(project.storage, {
      "conf/svnserve.conf": "[general]\nanon-access = none\npassword-db = passwd\n",
    });}
  const why = project.vcs === "svn" ? "refused the credentials" : "could not be reached";
  assertMatch(await doctor(), new RegExp(`warn +server +the server ${why}.*\\n +fix`));
}, { svnserve: true });

test.every("a file written by hand beside an autoload.php is work", async (world, project) => {
  project.write({ "build/autoload.php": "<?php\n", ".worktreeinclude": "build/\n" });
  const tree = await world.create(project, AGENT);
  tree.write({ "build/keys.php": "precious\n" });
  assertEquals(await world.workOf(AGENT), "1 changed");
});

async function withOldBase(project) {
  project.write({ "README.md": "old\n" });
  await project.run("commit", "-m", "Old", "--date", "2020-01-01");
  await project.run("push");
  return await project.colleague("colleague");
}

test.hg("links are made for the base that came from the server", async (world, project) => {
  await (await withOldBase(project)).publish({ "data/README": "theirs\n" });
  project.write({ "data/mine": "" });
  world.claudeSettings({ symlinkDirectories: ["data"] });
  assertEquals(snapshot((await world.create(project)).file("data")), { README: "theirs\n" });
});

test.hg("the base follows the server's drafts and its new bookmark", async (world, project) => {
  const colleague = await withOldBase(project);
  writeFiles(project.storage, { ".hg/hgrc": "[phases]\npublish = False\n" });
  await colleague.publish({ "draft.txt": "" });
  const draft = await colleague.revision();
  assertEquals(await (await world.create(project, "before")).revision(), draft);
  await project.run("pull");
  assertEquals(await (await world.create(project, "after")).revision(), draft);
  await colleague.publish({ "experiment.txt": "" });
  await project.at(project.storage).run("bookmark", "-r", draft, "@");
  assertEquals(await (await world.create(project, "marked")).revision(), draft);
});

test.git("a change of white space after a squash is still work", async (world, project) => {
  const tree = await world.create(project);
  await tree.commit({ "f.py": "if a:\n  b()\nc()\n" }, "Call c");
  await project.run("merge", "--squash", "worktree-task");
  await project.publish();
  assertEquals(await world.workOf(), "none");
  await tree.commit({ "f.py": "if a:\n  b()\n  c()\n" });
  assertEquals(await world.workOf(), "2 commits");
});

test.git("a branch is resumed from any remote, with its upstream", async (world, project) => {
  await project.run("init", "-q", "--bare", world.path("fork"));
  await project.run("remote", "add", "fork", world.path("fork"));
  const first = await world.create(project);
  await first.commit({ "new.txt": "" });
  await first.run("push", "-qu", "fork", "HEAD");
  await world.remove(first);
  await world.gc();
  const second = await world.create(project);
  assert(exists(second.file("new.txt")));
  assertEquals(await second.run("rev-parse", "--abbrev-ref", "@{upstream}"), "fork/worktree-task");
});

test.git("an empty file that is about to be added is work", async (world, project) => {
  const tree = await world.create(project);
  tree.write({ "__init__.py": "" });
  await tree.run("add", "-N", "__init__.py");
  assertEquals(await world.workOf(), "1 changed");
});
