import { assertEquals, assertMatch, assertNotEquals } from "@std/assert";
import { toFileUrl } from "@std/path";
import { deleteTree } from "../../lib/files/delete.ts";
import { namesIn } from "../../lib/files/read.ts";
import {
  exists,
  MANY_FILES,
  pathIn,
  posix,
  snapshot,
  succeeded,
  test,
  writeFiles,
} from "../support/harness.ts";

const phases = (repository) => repository.run("log", "-T{desc}:{phase} ");
const configure = (project, text) => project.write({ ".hg/hgrc": project.read(".hg/hgrc") + text });

test.hg(
  "a push from the tree sends its own commit and none of the user's drafts, and the reverse",
  async (world, project) => {
    await project.commit({ "draft.txt": "" }, "draft");
    const tree = await world.create(project);
    assertEquals([await phases(tree), await world.workOf()], [
      "draft:secret Change:public ",
      "none",
    ]);
    await tree.commit({ "agent.txt": "" }, "agent");
    assertEquals(await phases(project), "draft:draft Change:public ");
    await tree.run("push", "-q");
    assertEquals(await phases(project.at(project.storage)), "agent:public Change:public ");
  },
);

test.hg("draft and secret parents keep their phases", async (world, project) => {
  world.claudeSettings({ baseRef: "head" });
  await project.commit({ "a.txt": "" }, "a");
  assertEquals(await phases(await world.create(project, "on-draft")), "a:draft Change:public ");
  await project.commit({ "b.txt": "" }, "b");
  await project.run("phase", "--force", "--secret", ".");
  const tree = await world.create(project, "on-secret");
  assertEquals([await phases(tree), snapshot(tree.path)], [
    "b:secret a:draft Change:public ",
    snapshot(project.path),
  ]);
  assertEquals([await phases(project), await world.workOf("on-secret")], [
    "b:secret a:draft Change:public ",
    "none",
  ]);
}, { files: MANY_FILES });

test.hg(
  "named branches and bookmarks are there, and fresh means default",
  async (world, project) => {
    await project.run("branch", "-q", "stable");
    await project.commit({ "stable.txt": "" });
    await project.run("push", "-q", "--new-branch");
    await project.run("bookmark", "mine");
    assertEquals(await (await world.create(project, "fresh")).run("branch"), "default");
    const tree = project.at(pathIn(await world.cli(project, "create", "marked", "--base", "mine")));
    assertEquals([
      await tree.run("branch"),
      await tree.run("bookmarks", "-q"),
      await world.workOf("marked"),
    ], ["stable", "mine", "none"]);
  },
);

posix.hg(
  "the clone has the checkout's settings and paths, runs none of its hooks, and shares its store",
  async (world, project) => {
    configure(
      project,
      `[paths]\nnear = ../hg-project.server\n[ui]\nusername = Local\n[hooks]\noutgoing = false\npreupdate = false\n`,
    );
    const tree = await world.create(project);
    assertEquals([await tree.run("config", "ui.username"), await tree.run("paths")], [
      "Local",
      await project.run("paths"),
    ]);
    const inode = (copy, path) => Deno.statSync(copy.file(path)).ino;
    assertEquals(inode(tree, ".hg/store/00changelog.i"), inode(project, ".hg/store/00changelog.i"));
    assertNotEquals(inode(tree, "bulk/0/file0.txt"), inode(project, "bulk/0/file0.txt"));
  },
  { files: MANY_FILES },
);

test.hg("subrepositories are filled offline, and their work is seen", async (world, project) => {
  const library = await world.project("hg", {}, { name: "library" });
  await library.colleague("hg-project/lib");
  await project.commit({ ".hgsub": `lib = ${library.server}\n` });
  await project.run("phase", "--public", ".");
  await library.stopServer();
  const tree = await world.create(project);
  assertEquals([snapshot(tree.path), await world.workOf()], [snapshot(project.path), "none"]);
  await tree.at(tree.file("lib")).commit({ "new.txt": "" });
  tree.write({ "lib/README.md": "" });
  assertEquals(await world.workOf(), "1 changed, 1 commit");
  assertMatch(
    (await world.cli(project, "apply", "task")).stderr,
    /left in the worktree alone: .*lib\/README.md/,
  );
});

test.hg(
  "a share, a merge under way, the second dirstate format and eol all give clean trees",
  async (world, project) => {
    const clean = snapshot(project.path);
    await project.run("--config", "extensions.share=", "share", "-q", ".", world.path("share"));
    assertEquals(snapshot((await world.create(project.at(world.path("share")))).path), clean);

    const format = [
      "--config",
      "format.use-dirstate-v2=1",
      "--config",
      "storage.dirstate-v2.slow-path=allow",
    ];
    writeFiles(world.home, {
      ".hgrc": "[ui]\nusername = Tester\n[storage]\ndirstate-v2.slow-path = allow\n",
    });
    await project.run(...format, "clone", "-q", project.server, world.path("second"));
    assertEquals(snapshot((await world.create(project.at(world.path("second")))).path), clean);

    await project.commit({ "a.txt": "" });
    await project.run("update", "-q", "0");
    await project.commit({ "b.txt": "" });
    await project.run("merge", "-q");
    assertEquals(snapshot((await world.create(project, "merging")).path), clean);

    await project.run("update", "-qC", "0");
    configure(project, "[extensions]\neol =\n");
    await project.commit({ ".hgeol": "[patterns]\n**.md = native\n[eol]\n" });
    configure(project, "[eol]\nnative = CRLF\n");
    await project.run("update", "-qC", "null");
    await project.run("update", "-qC", "tip");
    world.claudeSettings({ baseRef: "head" });
    assertEquals((await world.create(project, "eol")).read("README.md"), "readme\r\n");
    assertEquals((await world.list()).map(({ work }) => work), ["none", "none", "none", "none"]);
  },
  { files: MANY_FILES },
);

test("hg: an empty repository gives an empty tree", async (world) => {
  await world.sh(world.folder, "hg", "init", "empty");
  const path = succeeded(await world.tryCreate({ path: world.path("empty") }, "task")).trim();
  assertEquals([exists(`${path}/.hg`), await world.workOf()], [true, "none"]);
});

test.hg("a share pool is not used for the clone", async (world, project) => {
  configure(project, `[extensions]\nshare =\n[share]\npool = ${world.path("pool")}\n`);
  writeFiles(world.home, {
    ".hgrc": `[extensions]\nshare =\n[share]\npool = ${world.path("pool")}\n`,
  });
  assertEquals([
    exists((await world.create(project)).file(".hg/sharedpath")),
    exists(world.path("pool")),
  ], [false, false]);
});

test.hg(
  "large files and the checkout's own ignore file need no cache and no server",
  async (world, project) => {
    configure(project, "[extensions]\nlargefiles =\n[ui]\nignore.mine = .hg/mine\n");
    writeFiles(world.home, { ".hgrc": "[ui]\nusername = Tester\n[extensions]\nlargefiles =\n" });
    project.write({ "large.bin": "large\n", ".hg/mine": "glob:*.mine\n" });
    await project.run("add", "--large", "large.bin");
    await project.run(
      "commit",
      "-m",
      "Large",
      "--config",
      `largefiles.usercache=${world.path("gone")}`,
    );
    world.claudeSettings({ baseRef: "head" });
    const tree = await world.create(project);
    tree.write({ "a.mine": "" });
    assertEquals([tree.read("large.bin"), await tree.status()], ["large\n", ""]);
  },
);

posix.hg("creates at the same moment all share the store", async (world, project) => {
  const trees = await Promise.all([..."abcdefgh"].map((name) => world.create(project, name)));
  const inodes = [project, ...trees].map((copy) =>
    Deno.statSync(copy.file(".hg/store/00changelog.i")).ino
  );
  assertEquals(new Set(inodes).size, 1);
}, { files: MANY_FILES });

test.hg("lfs content never reaches the server, and is never dropped", async (world, project) => {
  const uploads = world.path("uploads");
  writeFiles(world.home, { ".hgrc": "[ui]\nusername = Tester\n[extensions]\nlfs =\n" });
  configure(
    project,
    `[lfs]\ntrack = **.bin\nurl = ${toFileUrl(uploads)}\nusercache = ${world.path("cache")}\n`,
  );
  await project.commit({ "secret.bin": "secret\n" });
  await project.run("phase", "--force", "--secret", ".");
  world.claudeSettings({ baseRef: "head" });
  const large = await world.create(project, "large");
  const small = await world.create(project, "small");
  assertEquals(large.read("secret.bin"), "secret\n");
  await large.commit({ "agent.bin": "agent\n" });
  await small.commit({ "agent.txt": "agent\n" });
  await large.run("update", "-q", ".^");
  for (const tree of [large, small]) await world.remove(tree);
  await world.age(31);
  await world.gc();
  assertEquals([await world.states(), namesIn(uploads)], [["large trashed", "small archived"], []]);
  deleteTree(world.path("cache"));
  assertEquals(
    await (await world.restore(project, "large")).run("cat", "-rtip", "agent.bin"),
    "agent",
  );
});

test.hg("a commit with a large file keeps its tree in the trash", async (world, project) => {
  writeFiles(world.home, { ".hgrc": "[ui]\nusername = Tester\n[extensions]\nlargefiles =\n" });
  const tree = await world.create(project);
  tree.write({ "large.bin": "large\n" });
  await tree.run("add", "--large", "large.bin");
  await tree.commit();
  await world.remove(tree);
  await world.age(31);
  assertMatch(await world.gc(), /kept .*commits that cannot be saved apart from it/);
});
