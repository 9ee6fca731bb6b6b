import { assert, assertEquals, assertMatch } from "@std/assert";
import { dirname } from "@std/path";
import { deleteTree } from "../../lib/files/delete.ts";
import {
  exists,
  failed,
  linux,
  pathIn,
  posix,
  snapshot,
  succeeded,
  test,
  untilConflict,
  writeFiles,
  writeScript,
} from "../support/harness.ts";

const ALLOW_FILE = ["-c", "protocol.file.allow=always"];

test.git(
  "the branch has no upstream, and the shared config is not written even if it is locked",
  async (world, project) => {
    await project.run("config", "core.hooksPath", ".githooks");
    const config = project.read(".git/config");
    project.write({ ".git/config.lock": "" });
    const tree = await world.create(project, "a/b");
    assertEquals(await tree.run("status", "-sb"), "## worktree-a+b");
    await world.remove(tree);
    await world.assertNothingLeft();
    assertEquals(project.read(".git/config"), config);
  },
);

test.git(
  "an existing branch is checked out as it is, and is never deleted",
  async (world, project) => {
    await project.run("branch", "worktree-empty");
    await project.run("checkout", "-qb", "worktree-task");
    await project.commit({ "mine.txt": "" });
    const beside = await world.create(project);
    assertEquals([await beside.run("branch", "--show-current"), await beside.revision()], [
      "worktree-task-2",
      await project.revision(),
    ]);
    await world.remove(beside);
    await project.run("checkout", "-q", "main");
    assert(exists((await world.create(project)).file("mine.txt")));
    await world.remove(await world.create(project, "empty"));
    await world.gc();
    assertEquals(
      await project.run("branch", "--format=%(refname:short)"),
      "main\nworktree-empty\nworktree-task",
    );
  },
);

posix.git(
  "post-checkout runs as for a new worktree; its failure or a filter's rolls back",
  async (world, project) => {
    const assertRolledBack = async (cause) => {
      failed(await world.tryCreate(project, "task"), cause);
      assertEquals([
        world.recordFiles(),
        exists(project.file(".git/worktrees")),
        await project.run("branch", "--list", "work*"),
      ], [[], false, ""]);
    };
    writeScript(project.file(".git/hooks/post-checkout"), "echo no licence; exit 3");
    await assertRolledBack(/post-checkout hook failed[^]*no licence/);
    writeScript(
      project.file(".git/hooks/post-checkout"),
      `echo "$PWD $*" >> ${world.path("calls")}; sleep 20 &`,
    );
    project.write({ ".git/info/attributes": "*.md filter=broken\n" });
    await project.run("config", "filter.broken.smudge", "false");
    await project.run("config", "filter.broken.required", "true");
    await assertRolledBack(/filter/);
    deleteTree(project.file(".git/info/attributes"));
    const tree = await world.create(project);
    assertEquals(
      Deno.readTextFileSync(world.path("calls")),
      `${tree.path} ${"0".repeat(40)} ${await tree.revision()} 1\n`,
    );
  },
);

test.git("pr-N is that pull or merge request, or a clear failure", async (world, project) => {
  const stranger = await project.colleague("stranger");
  for (const [name, ref] of [["pr-7", "pull/7"], ["pr-8", "merge-requests/8"]]) {
    await stranger.commit({ [name]: "" });
    await stranger.run("push", "-q", "origin", `HEAD:refs/${ref}/head`);
    const tree = await world.create(project, name);
    assertEquals([await tree.revision(), await world.workOf(name)], [
      await stranger.revision(),
      "none",
    ]);
    await world.remove(tree);
  }
  failed(await world.tryCreate(project, "pr-9"), /no such pull or merge request/);
  await project.stopServer();
  failed(await world.tryCreate(project, "pr-7"), /cannot fetch pull request 7/);
  await world.assertNothingLeft();
  assertEquals(await project.run("branch", "--list", "work*"), "");
});

test.git(
  "a reused name moves to the new base only if it is clean, on its branch and has no commit",
  async (world, project) => {
    const trees = {};
    for (const name of ["clean", "edited", "committed", "switched"]) {
      trees[name] = await world
        .create(project, name);
    }
    trees.edited.write({ "new.txt": "" });
    await trees.committed.commit({ "new.txt": "" });
    await trees.switched.run("checkout", "-qb", "other");
    await project.publish({ "later.txt": "" });
    for (const name of Object.keys(trees)) await world.create(project, name);
    assertEquals(Object.values(trees).map((tree) => exists(tree.file("later.txt"))), [
      true,
      false,
      false,
      false,
    ]);
    assertEquals(await world.workOf("clean"), "none");
  },
);

async function withSubmodule(world, project) {
  const inner = await world.project("git", {}, { name: "inner" });
  const library = await world.project("git", {}, { name: "library" });
  await library.run(...ALLOW_FILE, "submodule", "add", "-q", inner.server, "inner");
  await library.publish();
  await project.run(...ALLOW_FILE, "submodule", "add", "-q", library.server, "lib");
  await project.run(...ALLOW_FILE, "submodule", "update", "-q", "--init", "--recursive");
  await project.publish();
  return [library, inner];
}

test.git(
  "submodules are filled offline, their work is seen, and it survives the trash",
  async (world, project) => {
    for (const part of await withSubmodule(world, project)) await part.stopServer();
    await project.at(project.file("lib")).commit({ "unpushed.txt": "" });
    await project.run("config", "submodule.lib.ignore", "all");
    const tree = await world.create(project);
    assertEquals([tree.read("lib/inner/README.md"), await tree.status(), await world.workOf()], [
      "readme\n",
      "",
      "none",
    ]);
    const part = tree.at(tree.file("lib"));
    await part.run("checkout", "-qb", "side");
    await part.commit({ "side.txt": "" });
    await part.run("checkout", "-q", "--detach", "HEAD^");
    tree.write({ "lib/inner/new.txt": "" });
    assertEquals(await world.workOf(), "1 changed, 1 commit");
    await world.remove(tree);
    await world.age(31);
    await world.gc();
    await world.restore(project);
    assertEquals(await part.run("ls-tree", "--name-only", "side", "side.txt"), "side.txt");

    await world.create(project.at(project.file("lib/src")), "of-submodule");
    assertEquals((await world.list()).at(-1).project, project.file("lib"));
  },
);

test.git(
  "a submodule that the agent set up works in the trash and under another name",
  async (world, project) => {
    await withSubmodule(world, project);
    await project.run("submodule", "deinit", "-q", "-f", "lib");
    const tree = await world.create(project);
    await tree.run(...ALLOW_FILE, "submodule", "update", "-q", "--init", "--recursive");
    assertEquals(await world.workOf(), "none");
    tree.write({ "lib/inner/README.md": "work\n" });
    await world.remove(tree);
    await world.gc();
    assertEquals(await world.workOf(), "1 changed");
    await world.create(project);
    const restored = await world.restore(project);
    assertEquals(await restored.at(restored.file("lib/inner")).status(), " M README.md");
  },
);

posix.git("LFS files have their content, or are pointers on request", async (world, project) => {
  await project.run("lfs", "install", "--local");
  await project.run("lfs", "track", "*.bin");
  await project.publish({ "big.bin": "real content\n" });
  world.settings({ spares: 1 });
  succeeded(await world.cli(project, "warm"));
  const tree = await world.create(project);
  assertEquals([snapshot(tree.path), await tree.status()], [snapshot(project.path), ""]);
  await world.gc();
  assertMatch(
    (await world.create(project, "pointers", { env: { GIT_LFS_SKIP_SMUDGE: "1" } })).read(
      "big.bin",
    ),
    /^version https/,
  );
});

linux.git(
  "an unlocked git-crypt repository gives decrypted files, and no spare",
  async (world, project) => {
    await project.run("crypt", "init");
    await project.publish({
      ".gitattributes": "*.key filter=git-crypt diff=git-crypt\n",
      "a.key": "secret\n",
    });
    world.settings({ spares: 1 });
    const tree = await world.create(project);
    assertEquals([tree.read("a.key"), await tree.status()], ["secret\n", ""]);
    await world.remove(tree);
    await world.assertNothingLeft();
    assert(exists(project.file(".git/git-crypt/keys/default")));
  },
);

test.git(
  "bare layouts work from the holder and from each of its checkouts",
  async (world, project) => {
    const holder = project.at(world.path("holder"));
    await project.run("clone", "-q", "--bare", project.server, holder.file(".bare"));
    holder.write({ ".git": "gitdir: ./.bare\n" });
    await holder.run("worktree", "add", "-q", "main");
    const main = holder.at(holder.file("main"));
    main.write({ ".worktreeinclude": ".env\n", ".env": "A=1\n" });
    const one = await world.create(main, "one");
    const two = await world.create(holder, "two");
    assertEquals([one.read(".env"), await two.status(), dirname(one.path)], [
      "A=1\n",
      "",
      main.file(".claude/worktrees"),
    ]);
    two.write({ "new.txt": "new\n" });
    succeeded(await world.cli(main, "apply", "two"));
    assertEquals(main.read("new.txt"), "new\n");
    assertEquals(
      (await world.create(project.at(project.storage), "three")).read("README.md"),
      "readme\n",
    );
  },
);

test.git("a tree that its user locked or moved is left alone", async (world, project) => {
  const locked = await world.create(project, "locked");
  const moved = await world.create(project, "moved");
  await world.gc();
  await project.run("worktree", "lock", locked.path);
  await project.run("worktree", "move", moved.path, world.path("mine"));
  world.settings({ keepDays: 0 });
  failed(await world.tryRemove(locked), /is locked/);
  assertMatch(await world.gc(), /it is locked/);
  assertEquals(await world.states(), ["locked active"]);
  assertEquals(await project.at(world.path("mine")).run("status", "-sb"), "## worktree-moved");
});

test.git(
  "a relative root lies in the project unseen, and git never falls through to it",
  async (world, project) => {
    world.settings({ root: ".claude/worktrees" });
    const tree = await world.create(project);
    assertEquals([dirname(dirname(tree.path)), await project.status()], [
      project.file(".claude/worktrees"),
      "",
    ]);
    assertEquals(dirname(pathIn(await world.cli(tree, "create", "sibling"))), dirname(tree.path));
    deleteTree(tree.file(".git"));
    tree.write({ "README.md": "work\n" });
    await world.remove(tree);
    succeeded(await world.cli(project, "gc"));
    assertEquals(await project.run("status", "-sb"), "## main...origin/main");
    assertEquals(
      await (await world.restore(project)).run("status", "-sb"),
      "## worktree-task\n M README.md",
    );
    succeeded(await world.cli(project, "gc"));
  },
);

test.git("a name works again after the whole root was deleted by hand", async (world, project) => {
  world.settings({ root: world.root });
  await (await world.create(project)).commit({ "mine.txt": "" });
  await world.gc();
  deleteTree(world.root);
  const tree = await world.create(project);
  assertEquals([await tree.run("status", "-sb"), exists(tree.file("mine.txt"))], [
    "## worktree-task",
    true,
  ]);
});

test.git("a rebase under way can be continued after a restore", async (world, project) => {
  const tree = await world.create(project);
  await tree.commit({ "README.md": "mine\n" });
  await project.commit({ "README.md": "theirs\n" });
  await untilConflict(tree, "rebase", "main");
  const status = await tree.run("status");
  await world.remove(tree);
  await world.gc();
  await world.restore(project);
  assertEquals(await tree.run("status"), status);
  await tree.run("rebase", "--abort");
  assertEquals([tree.read("README.md"), await tree.run("status", "-sb")], [
    "mine\n",
    "## worktree-task",
  ]);
});

test("a repository without commits gives a cause and a next step", async (world) => {
  writeFiles(world.folder, { "empty/file": "" });
  await world.sh(world.path("empty"), "git", "init", "-q");
  failed(await world.tryCreate({ path: world.path("empty") }, "task"), /no commit to start from/);
});

test.git(
  "a tagged commit in a submodule is work even when the project's commit is pushed",
  async (world, project) => {
    await withSubmodule(world, project);
    await project.at(project.file("lib")).run("tag", "v1");
    const tree = await world.create(project);
    const part = tree.at(tree.file("lib"));
    await part.commit({ "new.txt": "" });
    await part.run("tag", "v2");
    await tree.publish();
    assertEquals(await world.workOf(), "1 commit");
  },
);

linux.git(
  "a submodule keeps its settings, its LFS content and its encryption, offline",
  async (world, project) => {
    const [library] = await withSubmodule(world, project);
    const own = project.at(project.file("lib"));
    for (
      const setUp of ["crypt init", "lfs install --local", "config user.email sub@example.invalid"]
    ) await own.run(...setUp.split(" "));
    await own.commit({
      ".gitattributes": "*.key filter=git-crypt\n*.bin filter=lfs\n",
      "a.key": "secret\n",
      "a.bin": "large\n",
    });
    await project.publish();
    await library.stopServer();
    const tree = await world.create(project);
    const part = tree.at(tree.file("lib"));
    assertEquals([part.read("a.key"), part.read("a.bin"), await world.workOf()], [
      "secret\n",
      "large\n",
      "none",
    ]);
    assertEquals([
      await part.run("config", "user.email"),
      await part.run("remote", "get-url", "--all", "origin"),
    ], ["sub@example.invalid", library.server]);
  },
);

test.git(
  "pr-N is the newest state of the request, and fetching it leaves fresh bases fresh",
  async (world, project) => {
    await project.run("remote", "set-url", "origin", "../git-project.server");
    const colleague = await project.colleague("colleague");
    await colleague.publish({ "upstream.txt": "" });
    for (const version of ["first", "second"]) {
      await colleague.run("reset", "-q", "--hard", "origin/main");
      await colleague.commit({ [version]: "" });
      await colleague.run("push", "-qf", "origin", "HEAD:refs/pull/7/head");
      const tree = await world.create(project, "pr-7");
      assertEquals(await tree.revision(), await colleague.revision());
      await project.run("update-ref", "-d", "refs/remotes/origin/pull/7");
      await world.remove(tree);
    }
    assert(exists((await world.create(project)).file("upstream.txt")));
  },
);

test.git(
  "what was staged in a tree that someone moved by hand stays on a ref",
  async (world, project) => {
    const tree = await world.create(project);
    tree.write({ "staged.txt": "staged" });
    await tree.addAll();
    await world.gc();
    Deno.renameSync(tree.path, world.path("moved"));
    const [ref] = /refs\/wthook\S+/.exec(await world.gc());
    assertEquals(await project.run("show", `${ref}:staged.txt`), "staged");
  },
);

test.git(
  "the locks and half-made entries that a killed git leaves jam nothing",
  async (world, project) => {
    project.write({ ".git/refs/heads/worktree-task.lock": "" });
    const tree = await world.create(project);
    await world.gc();
    assertEquals(await tree.run("branch", "--show-current"), "worktree-task-2");
    const entry = await tree.run("rev-parse", "--absolute-git-dir");
    tree.write({ "work.txt": "work" });
    writeFiles(entry, { "HEAD.lock": "", gitdir: "" });
    await world.remove(tree);
    await world.gc();
    writeFiles(entry, { "HEAD.lock": "" });
    assertEquals(
      await (await world.restore(project)).run("status", "-sb"),
      "## worktree-task-2\n?? work.txt",
    );

    await world.gc();
    const [record] = world.recordFiles();
    Deno.writeTextFileSync(record, Deno.readTextFileSync(record).replace('"active"', '"creating"'));
    deleteTree(tree.path);
    writeFiles(entry, { commondir: "" });
    await world.assertNothingLeft();
    assert(!exists(entry));
    assertEquals([await project.status(), await project.run("fsck")], ["", ""]);
  },
);

test.git("a sparse tree of a bare repository is a working tree", async (world, project) => {
  await project.run("clone", "-q", "--bare", project.server, world.path("bare.git"));
  await project.at(world.path("bare.git")).run("worktree", "add", "-q", world.path("own"), "main");
  const own = project.at(world.path("own"));
  world.claudeSettings({ sparsePaths: ["src"] });
  const tree = await world.create(own);
  assertEquals([await tree.status(), await own.status(), exists(tree.file("docs"))], [
    "",
    "",
    false,
  ]);
});
